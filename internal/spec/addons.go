package spec

// The values of kube_network_plugin that etcdspray installs.
const (
	Flannel   = "flannel"
	Calico    = "calico"
	CustomCNI = "custom_cni"
)

// Network is the pod network.
type Network struct {
	Plugin string
	// PodSubnets are those of the running cluster, if there is one.
	PodSubnets string
	// Manifest is the maker's, for flannel and calico. Custom holds the user's own, for custom_cni.
	Manifest File
	Custom   []ConfigFile
	// Images maps the last part of each image's name in the maker's manifest to the one to use.
	Images  map[string]Image
	Flannel FlannelOptions
	Calico  CalicoOptions
	// Variables holds the value of each variable that shapes the network, to tell a later change by.
	Variables map[string]string
}

// FlannelOptions are what differs from flannel's manifest.
type FlannelOptions struct {
	Backend                   string
	VNI, Port                 int
	DirectRouting             bool
	Interface, InterfaceRegex string
}

// CalicoOptions are what differs from Calico's manifest.
type CalicoOptions struct {
	Backend string
	// MTU is zero if Calico is to find it out.
	MTU        int
	IPv4, IPv6 CalicoPool
}

// CalicoPool is the pool of one IP family.
type CalicoPool struct {
	IPIP, VXLAN, Autodetection string
	BlockSize                  int
	NATOutgoing                bool
}

// DNS is CoreDNS.
type DNS struct {
	Address, ServiceName string
	Domain               string
	Image                Image
	Replicas             int
	// Upstream is empty if CoreDNS is to use its node's name servers.
	Upstream       []string
	Zones          []DNSZone
	ReverseLookups bool
	// Hosts are lines as in /etc/hosts.
	Hosts                                    string
	CPURequests, MemoryRequests, MemoryLimit string
	// Variables holds the value of each variable that shapes it, to tell a later change by.
	Variables map[string]string
}

// DNSZone sends some domains to name servers of their own.
type DNSZone struct {
	Zones, Nameservers, Rewrite []string
	Cache                       int
}

// NodeMetadata is what the inventory puts on a Node object.
type NodeMetadata struct {
	NodeName string
	Labels   map[string]string
	Taints   []Taint
}

// Taint is one of node_taints.
type Taint struct {
	Key, Value, Effect string
	// Remove is for one that ends in a dash.
	Remove bool
}

// String spells the taint as kubectl takes it.
func (t Taint) String() string {
	text := t.Key
	if t.Value != "" {
		text += "=" + t.Value
	}
	text += ":" + t.Effect
	if t.Remove {
		text += "-"
	}
	return text
}

// Names reports whether the taint takes the place of another, or removes it. One without an effect is for all effects.
func (t Taint) Names(key, effect string) bool {
	return t.Key == key && (t.Effect == effect || t.Effect == "")
}
