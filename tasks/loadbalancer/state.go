// Package loadbalancer runs nginx or haproxy on the nodes, so that each reaches every API server through its own host.
package loadbalancer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// State is the nodes' way to the API servers.
type State struct {
	nodes []*node
}

// node is a host that is in the cluster, or may join it.
type node struct {
	*host.Host
	// unanswered is why the API does not answer at the local endpoint, though a server is ready.
	unanswered error
}

// restartMarker is there while the kubelet runs with an older kubeconfig than the one on disk.
var restartMarker = host.RestartMarker("kubelet")

// kubeconfigs are those in which kubeadm puts the address of another control plane.
func kubeconfigs(h *host.Host) []string {
	return []string{host.KubeletKubeconfig, h.Paths.AdminConfig(), path.Join(h.Paths.KubeConfig, "super-admin.conf")}
}

// Observe looks at the reachable nodes among the hosts, if the cluster has local load balancers. api may be nil.
func Observe(ctx context.Context, want *spec.Cluster, hosts []*host.Host, api *kubeapi.Client, forks int) (*State, error) {
	s := &State{}
	if want.Kubernetes == nil || want.Kubernetes.LocalLoadBalancer == nil {
		return s, nil
	}
	for _, h := range hosts {
		if h.Reachable() && want.Kubernetes.HasNode(h.Name) {
			s.nodes = append(s.nodes, &node{Host: h})
		}
	}
	errs := make([]error, len(s.nodes))
	tasks.Each(forks, s.nodes, func(i int, n *node) { errs[i] = n.observe(ctx, want, api) })
	return s, errors.Join(errs...)
}

func (n *node) observe(ctx context.Context, want *spec.Cluster, api *kubeapi.Client) error {
	balancer := want.Kubernetes.LocalLoadBalancer
	var queries []host.Query
	if n.HasJoined() {
		servers := host.Scripts{"kubeconfig servers": script.KubeconfigServers(kubeconfigs(n.Host)...)}
		queries = append(queries, host.Query{Probes: servers, Exist: []string{restartMarker}})
	}
	if runsBalancer(want, n.Name) {
		queries = append(queries, host.PortQuery(),
			host.Query{Files: []string{configFile(balancer)}, Dirs: []string{n.Paths.KubeManifests}})
	}
	if queries == nil {
		return nil
	}
	if api != nil && len(n.Processes("kubelet")) > 0 && runsBalancer(want, n.Name) {
		n.unanswered = api.From(n.Host, balancer.Endpoint()).Answers(ctx)
	}
	return n.Look(ctx, queries...)
}

// runsBalancer is false for a control plane whose own API server has the port.
func runsBalancer(want *spec.Cluster, name string) bool {
	return want.Hosts[name].Node.LoadBalancerImage != spec.Image{}
}

func configFile(balancer *spec.LocalLoadBalancer) string {
	return path.Join(balancer.ConfigDir, balancer.ConfigFile())
}

// manifests lists our load balancers on the node, by whatever name.
func (n *node) manifests() []string {
	var all []string
	for _, file := range slices.Sorted(maps.Keys(n.Files)) {
		isPod := path.Dir(file) == n.Paths.KubeManifests && templates.IsOurs(n.Files[file])
		if isPod && bytes.Contains(n.Files[file], []byte(templates.LoadBalancerLabel)) {
			all = append(all, file)
		}
	}
	return all
}

// files has the manifest last, since the kubelet acts on it at once.
func (n *node) files(want *spec.Cluster) []host.File {
	balancer := want.Kubernetes.LocalLoadBalancer
	config, manifest := templates.LoadBalancer(balancer, want.Hosts[n.Name].Node.LoadBalancerImage)
	return []host.File{
		{Path: configFile(balancer), Mode: 0o644, Content: config},
		{Path: n.Paths.Manifest(balancer.PodName), Mode: 0o600, Content: manifest},
	}
}

// isStale lets a node keep its list while the wanted one lacks a control plane, which the node's may well have.
func (n *node) isStale(want *spec.Cluster) bool {
	if !runsBalancer(want, n.Name) || want.Kubernetes.LocalLoadBalancer.Unknown != nil && n.manifests() != nil {
		return false
	}
	return len(n.Changed(n.files(want)...)) > 0 || len(n.manifests()) > 1
}

// bypasses reports whether the kubelet, or kubectl on the host, depends on one control plane.
func (n *node) bypasses(balancer *spec.LocalLoadBalancer) bool {
	for line := range strings.Lines(n.Outputs["kubeconfig servers"]) {
		if !strings.HasSuffix(strings.TrimSpace(line), " https://"+balancer.Endpoint()) {
			return true
		}
	}
	return n.Exists(restartMarker)
}

// Problems lists what is wrong on the nodes that have joined, for status.
func (s *State) Problems(want *spec.Cluster) []spec.Problem {
	var all []spec.Problem
	for _, n := range s.nodes {
		switch {
		case !n.HasJoined():
		case n.isStale(want) || n.bypasses(want.Kubernetes.LocalLoadBalancer):
			all = append(all, spec.Problem{
				ID: "load-balancer-stale", Fix: "etcdspray apply",
				Message: n.Name + " does not reach the API servers through a local load balancer that lists them all",
			})
		case n.unanswered != nil:
			all = append(all, spec.Problem{ID: "load-balancer-down", Message: n.describeFault(), Fix: "see `crictl ps -a` on that host"})
		}
	}
	return all
}

func (n *node) describeFault() string {
	return fmt.Sprintf("%s: the API does not answer through the local load balancer: %v", n.Name, n.unanswered)
}
