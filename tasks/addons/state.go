// Package addons looks after what lives in the Kubernetes API: kube-proxy, the pod network, CoreDNS, and the nodes' labels and taints.
// It touches no network and no DNS that somebody else has installed, until they are adopted.
package addons

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// State is what the API has. The zero State is a cluster that is yet to be created.
type State struct {
	network, dns record
	daemonSets   []kubeapi.Workload
	// deployments and services are those in kube-system.
	deployments []kubeapi.Workload
	services    []kubeapi.Service
	// corefile is zero if there is no such ConfigMap.
	corefile kubeapi.Object
	// flannelConfig is the net-conf.json of a flannel that somebody else has installed.
	flannelConfig string
	// nodes are listed only if something depends on them.
	nodes []kubeapi.Node
}

const (
	daemonSetsPath  = "/apis/apps/v1/daemonsets"
	deploymentsPath = "/apis/apps/v1/namespaces/kube-system/deployments"
	servicesPath    = "/api/v1/namespaces/kube-system/services"
)

// AreWanted reports whether the inventory asks for anything of this package.
func AreWanted(k *spec.Kubernetes) bool {
	return k != nil && (k.Network != nil || k.DNS != nil || len(k.Metadata) > 0)
}

// Observe asks the API only about what the inventory wants.
func Observe(ctx context.Context, k *spec.Kubernetes, api *kubeapi.Client) (*State, error) {
	s := &State{}
	var group errgroup.Group
	if k.Network != nil || k.DNS != nil {
		group.Go(func() (err error) { s.network, err = readRecord(ctx, api, networkRecord); return err })
		group.Go(func() (err error) {
			s.daemonSets, err = kubeapi.List[kubeapi.Workload](ctx, api, daemonSetsPath)
			return err
		})
	}
	if k.DNS != nil {
		group.Go(func() (err error) { s.dns, err = readRecord(ctx, api, dnsRecord); return err })
		group.Go(func() (err error) {
			s.deployments, err = kubeapi.List[kubeapi.Workload](ctx, api, deploymentsPath)
			return err
		})
		group.Go(func() (err error) {
			s.services, err = kubeapi.List[kubeapi.Service](ctx, api, servicesPath)
			return err
		})
		group.Go(func() (err error) {
			s.corefile, err = kubeapi.Get[kubeapi.Object](ctx, api, kubeapi.ConfigMapPath("kube-system", "coredns"))
			return kubeapi.UnlessAbsent(err)
		})
	}
	err := group.Wait()
	if err == nil && (len(k.Metadata) > 0 || k.Network != nil && s.lacksNetwork(k.Network) || k.DNS != nil && s.lacksDNS(k.DNS)) {
		s.nodes, err = kubeapi.List[kubeapi.Node](ctx, api, kubeapi.NodesPath)
	}
	if all := s.foreignFlannel(); len(all) > 0 && err == nil {
		var m kubeapi.ConfigMap
		m, err = kubeapi.Get[kubeapi.ConfigMap](ctx, api, kubeapi.ConfigMapPath(all[0].Metadata.Namespace, "kube-flannel-cfg"))
		s.flannelConfig, err = m.Data["net-conf.json"], kubeapi.UnlessAbsent(err)
	}
	if err != nil {
		return nil, fmt.Errorf("the pod network, DNS, labels and taints cannot be seen: %w", err)
	}
	return s, nil
}

// readyNode names a node on which some pod network works, or is "".
func (s *State) readyNode() string {
	for _, n := range s.nodes {
		if n.Status.Conditions.IsReady() {
			return n.Metadata.Name
		}
	}
	return ""
}

// Problems lists what is missing or down, for status.
func (s *State) Problems(k *spec.Kubernetes) []spec.Problem {
	var all []spec.Problem
	add := func(id, fix, message string) { all = append(all, spec.Problem{ID: id, Message: message, Fix: fix}) }
	if k.Network != nil && s.lacksNetwork(k.Network) && s.foreignNetwork() == "" {
		add("network-missing", "etcdspray apply", "the pod network "+k.Network.Plugin+" is not installed, or has never come up")
	}
	if k.DNS != nil && !s.hasDNS() && s.foreignDNS(k.DNS) == "" {
		add("dns-missing", "etcdspray apply", "CoreDNS is not installed, or has never come up")
	}
	for _, message := range s.outages() {
		add("addon-down", "see `kubectl get pods -A`", message)
	}
	return all
}

// outages tells of our network, and of our DNS on it. Without a network, DNS is not expected to run.
func (s *State) outages() []string {
	if !s.network.finished {
		return nil
	}
	var all []string
	for _, d := range ours(s.daemonSets) {
		if d.Status.NumberReady < d.Status.DesiredNumberScheduled {
			all = append(all, fmt.Sprintf("the DaemonSet %s is ready on %d of %d nodes",
				d.Metadata, d.Status.NumberReady, d.Status.DesiredNumberScheduled))
		}
	}
	if d, found := s.coreDNS(); found && s.dns.finished && d.Status.ReadyReplicas == 0 {
		all = append(all, "no pod of CoreDNS is ready")
	}
	return all
}

func ours(all []kubeapi.Workload) []kubeapi.Workload {
	return slices.DeleteFunc(slices.Clone(all), func(w kubeapi.Workload) bool { return !w.Metadata.IsOurs() })
}
