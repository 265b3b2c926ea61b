package spec

import (
	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/inventory"
)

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
