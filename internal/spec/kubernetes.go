package spec

import (
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/inventory"
)

// Kubernetes is the control plane and its nodes.
type Kubernetes struct {
	Version      Version
	ControlPlane []*Host
	Workers      []string

	Name, DNSDomain            string
	ServiceSubnets, PodSubnets string
	// LoadBalancer is host:port, or empty if nodes dial the founding control plane.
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

// Node is a host that runs a kubelet.
type Node struct {
	Name    string
	Version Version
	// IPs are the node's own addresses, one for each IP family.
	IPs []string
	// Schedulable is false for a control plane that is not in kube_node.
	Schedulable bool
	APIAddress  string
	APIPort     int

	Runtime, CRISocket string
	Containerd         Containerd
	Kubelet            Kubelet
	IgnoredChecks      []string

	// Files maps the names of programs to their downloads.
	Files  map[string]File
	Pause  Image
	Images []Image
}

// APIEndpoint is the host and port of the node's own API server.
func (n *Node) APIEndpoint() string { return HostPort(n.APIAddress, n.APIPort) }

// Containerd is the configuration of a containerd that etcdspray installs.
type Containerd struct {
	Version       Version
	Root, State   string
	SystemdCgroup bool
	Extra         *inventory.Map
	Proxy         artifact.Proxy
}

// Kubelet is the kubelet's configuration.
type Kubelet struct {
	CgroupDriver string
	FailSwapOn   bool
	MaxPods      int
	FeatureGates map[string]bool
	Extra        *inventory.Map
	// Flags are in the inventory's order, and a name may repeat.
	Flags []Flag
}

// ContainerdSocket is where containerd serves the kubelet.
const ContainerdSocket = "unix:///var/run/containerd/containerd.sock"

// CRISockets maps each container_manager to its usual socket.
func CRISockets() map[string]string {
	return map[string]string{
		"containerd": ContainerdSocket,
		"crio":       "unix:///var/run/crio/crio.sock",
		"docker":     "unix:///var/run/cri-dockerd.sock",
	}
}
