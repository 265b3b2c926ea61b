package spec

import (
	"slices"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Running is the cluster that exists. Its values take the place of defaults,
// so that only an explicit value changes its version, type, names or ports.
type Running struct {
	// Members maps a service's name, then a host, to what is defined there.
	Members map[string]map[string]RunningMember
	// Names maps the names in the main cluster's member list to their peer URLs.
	Names      map[string][]string
	Kubernetes Version
	// KubeCerts is the certificate directory of the API servers.
	KubeCerts string
	// ClusterDNS is the name server that the kubelets give their pods.
	ClusterDNS string
	// PodSubnets and DNSDomain are from kubeadm's configuration.
	PodSubnets, DNSDomain string
	// IsForeign tells that another tool has built the control plane, and IsAdopted that it has been handed over since.
	HasControlPlane, IsForeign, IsAdopted bool
	// NodeNames maps hosts to the names under which their kubelets have joined.
	NodeNames map[string]string
	// HasKubesprayDefaults and LocalLoadBalancerPort tell what etcdspray has created the control plane with. Zero is for none.
	HasKubesprayDefaults  bool
	LocalLoadBalancerPort int
	// OnlyContainerd holds the hosts on which containerd runs and cri-dockerd does not.
	OnlyContainerd map[string]bool
}

// RunningMember is a member as its host defines it.
type RunningMember struct {
	Type     Type
	Version  Version
	Image    Image
	Settings etcdflag.Settings
}

// Exists reports whether any host has a member of the main cluster.
func (r Running) Exists() bool { return len(r.Members[MainService.Name]) > 0 }

// Types lists the deployment types in use, sorted.
func (r Running) Types() []Type {
	var types []Type
	for _, members := range r.Members {
		for _, m := range members {
			types = append(types, m.Type)
		}
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// OldestVersion is the version that a new member gets.
func (r Running) OldestVersion() Version {
	var oldest Version
	for _, m := range r.Members[MainService.Name] {
		if !m.Version.IsZero() && (oldest.IsZero() || m.Version.Compare(oldest) < 0) {
			oldest = m.Version
		}
	}
	return oldest
}
