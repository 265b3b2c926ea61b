package controlplane

import (
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
)

// fixedVariables maps the fields of kubeadm's ClusterConfiguration that a cluster keeps for life to their variables.
var fixedVariables = map[string][]string{
	"clusterName":              {"cluster_name"},
	"controlPlaneEndpoint":     {"apiserver_loadbalancer_domain_name", "loadbalancer_apiserver"},
	"networking.dnsDomain":     {"dns_domain", "cluster_name"},
	"networking.serviceSubnet": {"kube_service_subnets", "kube_service_addresses"},
	"networking.podSubnet":     {"kube_pods_subnets", "kube_pods_subnet"},
}

func isAlways(managed.Field) bool { return true }

// fixedDifferences lists what the inventory has otherwise, and no rollout could change.
func (p *settingsPlanner) fixedDifferences(s *server) []spec.Difference {
	have := s.clusterConfiguration(p.clusterConfig)
	changes := managed.Compare(have, clusterFields(p.want.Kubernetes, fixedVariables))
	changes = slices.DeleteFunc(changes, func(c managed.Change) bool {
		// Kubespray has had a name of its own for the load balancer, which it puts into /etc/hosts.
		return have == nil || yamltree.Text(c.Value) == "" || strings.HasPrefix(yamltree.Text(c.Was), "lb-apiserver.kubernetes.local:")
	})
	for i, c := range changes {
		if c.Path[0] == "networking" && c.Path[1] != "dnsDomain" {
			changes[i].Variables = subnetVariables(c)
		}
	}
	_, cluster := changes.Refuse(s.host.Name, "the cluster", spec.RemedyUndo, isAlways)

	n := p.want.Hosts[s.host.Name].Node
	_, own := managed.Compare(readPod(s.manifest.content).fields, []managed.Field{
		{Path: []string{"--secure-port"}, Value: text(strconv.Itoa(n.APIPort)), Variables: []string{"kube_apiserver_port"}},
		{Path: []string{"--advertise-address"}, Value: text(n.APIAddress), Variables: []string{"kube_apiserver_address", "ip", "ip6"}},
	}).Refuse(s.host.Name, host.APIServer+" on "+s.host.Name, spec.RemedyRejoin, isAlways)
	return slices.Concat(cluster, own)
}

// subnetVariables names those of the IP family that differs.
func subnetVariables(c managed.Change) []string {
	both, ipv4 := c.Variables[0], c.Variables[1]
	was, wanted := strings.Split(yamltree.Text(c.Was), ","), strings.Split(c.Value.Value, ",")
	switch {
	case len(was) != len(wanted):
		return []string{both, "ipv6_stack", "ipv4_stack"}
	case was[0] != wanted[0] && !strings.Contains(wanted[0], ":"):
		return []string{both, ipv4}
	}
	return []string{both, ipv4 + "_ipv6"}
}

// isFixedFlag holds for the size of the nodes' pod ranges, which those that have one would not fit.
func isFixedFlag(f managed.Field) bool { return strings.HasPrefix(f.Path[0], "--node-cidr-mask-size") }
