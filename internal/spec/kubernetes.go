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
	// LoadBalancer is the user's own, as host:port, or empty.
	LoadBalancer string
	// LocalLoadBalancer is nil unless every node reaches the API servers through its own host.
	LocalLoadBalancer *LocalLoadBalancer
	SANs              []string
	// AskedSANs are those that variables ask for, beside the control planes' own names.
	AskedSANs       []string
	ImageRepository string
	// Proxy is what kubeadm passes on to the control plane. The cluster's own addresses never go through it.
	Proxy artifact.Proxy
	// LocalEtcd points each API server at its own host's member. LocalEtcdIsSet tells that the inventory says so, or says not.
	LocalEtcd, LocalEtcdIsSet bool

	APIServer, ControllerManager, Scheduler Component
	// Files are those that the three read, on every control plane.
	Files []ConfigFile
	// Encryption is nil unless Secrets are encrypted in etcd.
	Encryption *Encryption
	KubeProxy  Settings

	// Network and DNS are nil if etcdspray is not to install them.
	Network *Network
	DNS     *DNS
	// NetworkAdvice tells how to get a pod network where etcdspray installs none.
	NetworkAdvice string
	// Metadata holds, by host, the labels and taints of the nodes that have any.
	Metadata map[string]NodeMetadata
	// LocalKubeconfig is where the controller gets a copy of the administrator's kubeconfig, or empty.
	LocalKubeconfig string

	FeatureGates                   map[string]bool
	KeyAlgorithm                   string
	CertValidity, CAValidity       time.Duration
	SkipInitPhases, SkipJoinPhases []string
	Timeout                        time.Duration
	// HasKubesprayDefaults is false for a cluster that was created without them, and so without CoreDNS.
	HasKubesprayDefaults bool
	// IsAdopted tells that another tool built the cluster, and has handed it over.
	IsAdopted bool
	// Serial is the batches in which workers change.
	Serial  Serial
	Renewal Renewal
	// Kept lists the settings in which the fields above follow the running cluster, and not the inventory.
	Kept []Difference
	// Unsupported is why etcdspray cannot create this control plane, or nil. One that exists is no obstacle.
	Unsupported error
}

// HasNode reports whether a host is a control plane or a worker.
func (k *Kubernetes) HasNode(host string) bool {
	return slices.Contains(k.Workers, host) || k.IsControlPlane(host)
}

// IsControlPlane reports whether a host is one.
func (k *Kubernetes) IsControlPlane(host string) bool {
	return slices.ContainsFunc(k.ControlPlane, func(h *Host) bool { return h.Name == host })
}

// ImageOf is that of a component, as kubeadm names it.
func (k *Kubernetes) ImageOf(component string, v Version) Image {
	return Image{Repository: k.ImageRepository + "/" + component, Tag: "v" + v.String()}
}

// HasKubeProxy reports whether the cluster gets kube-proxy.
func (k *Kubernetes) HasKubeProxy() bool {
	return !slices.Contains(k.SkipInitPhases, "addon/kube-proxy") && !slices.Contains(k.SkipInitPhases, "addon")
}

// Component is one of the control plane's static pods.
type Component struct {
	Flags   Settings
	Volumes []Volume
}

// Volume is a path of the host that a component sees.
type Volume struct {
	Name, HostPath, MountPath string
	ReadOnly                  bool
	// PathType is Kubernetes' own, such as DirectoryOrCreate. It may be empty.
	PathType string
	// Variable is the one that asks for it.
	Variable string
}

// ConfigFile is a file that is made from variables.
type ConfigFile struct {
	Path    string
	Content []byte
	// Secret keeps the content from other users, and out of diffs.
	Secret    bool
	Variables []string
}

// Encryption is how the API servers encrypt what they store.
type Encryption struct {
	Algorithm string
	Resources []string
	// Token is the key of a new cluster. If it is empty, a random one is made.
	Token string
}

// EncryptionKeyLength is in bytes.
const EncryptionKeyLength = 32

// EncryptionFile is Kubespray's name for the configuration that holds the key, in kubeadm's certificate directory.
const EncryptionFile = "secrets_encryption.yaml"

// LocalLoadBalancer is the nginx or haproxy in front of the API servers on each node.
type LocalLoadBalancer struct {
	// Type is nginx or haproxy.
	Type, PodName string
	ConfigDir     string
	Port          int
	// HealthPort is zero if there is no health check.
	HealthPort                  int
	IPv6                        bool
	KeepaliveTimeout            string
	CPURequests, MemoryRequests string
	// Servers holds the host and port of each API server, except for the hosts in Unknown, whose address only they could tell.
	Servers, Unknown []string
}

// Endpoint is where every node finds the API.
func (l *LocalLoadBalancer) Endpoint() string { return HostPort(Loopback, l.Port) }

// ConfigFile is the name of its file in ConfigDir.
func (l *LocalLoadBalancer) ConfigFile() string {
	if l.Type == "haproxy" {
		return "haproxy.cfg"
	}
	return "nginx.conf"
}
