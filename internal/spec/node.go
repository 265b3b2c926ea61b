package spec

import (
	"slices"
	"strings"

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
	// AccessEndpoint is the host and port at which others reach the node's API server.
	AccessEndpoint string

	Runtime, CRISocket string
	Containerd         Containerd
	Kubelet            Kubelet
	IgnoredChecks      []string
	// Sysctls are lines for sysctl.conf, beside those that every node gets.
	Sysctls []string
	// Modules are those of the kernel that the node needs.
	Modules []string
	// NeedsIPSet holds for IPVS and for Calico.
	NeedsIPSet bool
	// Patches are kubeadm's, and all are in PatchesDir.
	Patches    []ConfigFile
	PatchesDir string
	Drain      Drain

	// Files maps the names of programs to their downloads.
	Files map[string]File
	// Versions maps them to their versions.
	Versions map[string]Version
	Pause    Image
	Images   []Image
	// LoadBalancerImage is zero unless the node runs the local load balancer.
	LoadBalancerImage Image
	// NetworkImages and DNSImages are for the node's architecture.
	NetworkImages, DNSImages []Image
}

// APIEndpoint is the host and port of the node's own API server.
func (n *Node) APIEndpoint() string { return HostPort(n.APIAddress, n.APIPort) }

// RefusesCgroupV1 reports whether the kubelet does not start on a host with cgroup v1.
func (n *Node) RefusesCgroupV1() bool {
	return n.Version.AtLeast(1, 35, 0) && !n.Kubelet.AllowsCgroupV1
}

// Ignores reports whether the inventory has kubeadm pass over one of its preflight checks.
func (n *Node) Ignores(check string) bool {
	return slices.ContainsFunc(n.IgnoredChecks, func(c string) bool { return strings.EqualFold(c, check) || strings.EqualFold(c, "all") })
}

// UsesContainerd reports whether the kubelet's runtime is containerd, which may be the one beside Docker.
func (n *Node) UsesContainerd() bool {
	return n.Runtime == "containerd" || n.CRISocket == ContainerdSocket
}

// Containerd is the configuration of a containerd that etcdspray sets up.
type Containerd struct {
	Version       Version
	Root, State   string
	SystemdCgroup bool
	// IsStatic chooses the build that needs no glibc.
	IsStatic bool
	Extra    *inventory.Map
	Proxy    artifact.Proxy
	// Mirrors holds a hosts.toml for each registry.
	Mirrors []ConfigFile
	Logins  []RegistryLogin
	// Limits maps directives of the unit, such as LimitNOFILE, to their values.
	Limits map[string]string
}

// RegistryLogin has a user and a password, or both as Auth in base64.
type RegistryLogin struct{ Registry, Username, Password, Auth string }

// Kubelet is the kubelet's configuration.
type Kubelet struct {
	CgroupDriver string
	FailSwapOn   bool
	// AllowsCgroupV1 matters from Kubernetes 1.35 on.
	AllowsCgroupV1 bool
	MaxPods        int
	FeatureGates   map[string]bool
	Extra          *inventory.Map
	// Settings are the other fields, which only a kubelet in a cluster gets.
	Settings Settings
	// Flags are in the inventory's order, and a name may repeat.
	Flags []Flag
}

// KubeletTarget starts the names of the patches that are for the kubelet.
const KubeletTarget = "kubeletconfiguration"

// ContainerdSocket is where containerd serves the kubelet.
const ContainerdSocket = "unix:///var/run/containerd/containerd.sock"

// ContainerdHostsDir has a directory for each registry with mirrors.
const ContainerdHostsDir = "/etc/containerd/certs.d"

// CRISockets maps each container_manager to its usual socket.
func CRISockets() map[string]string {
	return map[string]string{
		"containerd": ContainerdSocket,
		"crio":       "unix:///var/run/crio/crio.sock",
		"docker":     "unix:///var/run/cri-dockerd.sock",
	}
}
