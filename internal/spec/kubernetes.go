package spec

import (
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/artifact"
)

// Kubernetes is the control plane and its nodes.
type Kubernetes struct {
	Version      Version
	ControlPlane []*Host
	Workers      []string

	Name, DNSDomain            string
	ServiceSubnets, PodSubnets string
	// LoadBalancer is host:port, or empty if nodes dial the control plane that ran kubeadm init.
	LoadBalancer string
	SANs         []string
	// AskedSANs are those that variables ask for, beside the control planes' own names.
	AskedSANs       []string
	ImageRepository string
	ProxyMode       string
	// Proxy is what kubeadm passes on to the control plane. The cluster's own addresses never go through it.
	Proxy artifact.Proxy
	// LocalEtcd points each API server at its own host's member. LocalEtcdIsSet tells that the inventory says so, or says not.
	LocalEtcd, LocalEtcdIsSet bool

	APIServerArgs, ControllerArgs, SchedulerArgs map[string]string
	// ExtraArgs names, by variable, the flags among those that are from the inventory.
	ExtraArgs                      map[string][]string
	FeatureGates                   map[string]bool
	KeyAlgorithm                   string
	CertValidity, CAValidity       time.Duration
	SkipInitPhases, SkipJoinPhases []string
	Timeout                        time.Duration
}

// HasNode reports whether a host is a control plane or a worker.
func (k *Kubernetes) HasNode(host string) bool {
	return slices.Contains(k.Workers, host) || slices.ContainsFunc(k.ControlPlane, func(h *Host) bool { return h.Name == host })
}
