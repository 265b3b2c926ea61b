package templates

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// kubeadmNode is the data of a kubeadm configuration.
type kubeadmNode struct {
	*spec.Host
	Cluster      *spec.Kubernetes
	Endpoint     string
	ControlPlane bool
	Join         Join
}

// V1beta4 tells the newer of the two configuration formats.
func (n kubeadmNode) V1beta4() bool { return n.Cluster.Version.AtLeast(1, 31, 0) }

type argList struct {
	Key, Indent string
	Args        []spec.Flag
	AsList      bool
}

// Args prepares flags for the form that this format gives them.
func (n kubeadmNode) Args(key, indent string, args map[string]string) argList {
	var flags []spec.Flag
	for _, name := range slices.Sorted(maps.Keys(args)) {
		flags = append(flags, spec.Flag{Name: name, Value: args[name]})
	}
	return argList{key, indent, flags, n.V1beta4()}
}

// KubeletArgs are the flags that differ from node to node.
func (n kubeadmNode) KubeletArgs() argList {
	flags := slices.Clone(n.Node.Kubelet.Flags)
	if !slices.ContainsFunc(flags, func(f spec.Flag) bool { return f.Name == "node-ip" }) {
		flags = append(flags, spec.Flag{Name: "node-ip", Value: strings.Join(n.Node.IPs, ",")})
	}
	slices.SortStableFunc(flags, func(a, b spec.Flag) int { return strings.Compare(a.Name, b.Name) })
	if !n.V1beta4() { // The older format is a map, which holds each name once.
		flags = spec.JoinLists(flags)
	}
	return argList{"kubeletExtraArgs", "  ", flags, n.V1beta4()}
}

// Taints are there from the node's first moment, so that no pod slips in.
func (n kubeadmNode) Taints() []spec.Taint {
	var all []spec.Taint
	if n.ControlPlane && !n.Node.Schedulable {
		all = append(all, spec.Taint{Key: "node-role.kubernetes.io/control-plane", Effect: "NoSchedule"})
	}
	for _, t := range n.Cluster.Metadata[n.Name].Taints {
		all = slices.DeleteFunc(all, func(other spec.Taint) bool { return t.Names(other.Key, other.Effect) })
		if !t.Remove {
			all = append(all, t)
		}
	}
	return all
}

// A cluster keeps what it has been created with, so its configuration says that in comments.
const (
	defaultsRemark = "# This cluster has Kubespray's defaults."
	localRemark    = "# Its nodes reach the API servers at 127.0.0.1:"
	adoptedRemark  = "# Another tool built this cluster, and etcdspray has adopted it."
)

// Remarks are the comments that CreatedWith reads.
func (n kubeadmNode) Remarks() []string {
	var all []string
	if n.Cluster.HasKubesprayDefaults {
		all = append(all, defaultsRemark)
	}
	if n.Cluster.IsAdopted {
		all = append(all, adoptedRemark)
	}
	if local := n.Cluster.LocalLoadBalancer; local != nil {
		all = append(all, localRemarkFor(local.Port))
	}
	return all
}

func localRemarkFor(port int) string { return fmt.Sprint(localRemark, port, ".") }

// Adopted makes another tool's kubeadm configuration ours.
func Adopted(config []byte) []byte {
	// kubeadm refuses a document that has nothing but comments.
	return Marked(append([]byte(adoptedRemark+"\n"), bytes.TrimPrefix(config, []byte("---\n"))...))
}

// IsAdopted reports whether a kubeadm configuration is that of a cluster which another tool has handed over.
func IsAdopted(config []byte) bool { return bytes.Contains(config, []byte(adoptedRemark)) }

// WithLocalPort has a configuration of ours say that the nodes have local load balancers.
func WithLocalPort(config []byte, port int) []byte {
	if _, said := CreatedWith(config); said != 0 || port == 0 {
		return config
	}
	return bytes.Replace(config, []byte(header), []byte(header+"\n"+localRemarkFor(port)), 1)
}

// RenderConfig is the InitConfiguration with which kubeadm makes a running control plane's manifests and certificates.
type RenderConfig struct {
	APIVersion, NodeName, CRISocket, Address, Port, PatchesDir string
}

// Before gives a whole configuration for kubeadm.
func (r RenderConfig) Before(clusterConfig []byte) []byte {
	return append(render("kubeadm-render.yaml", r), clusterConfig...)
}

// Renewal is a control plane's timer for its certificates.
type Renewal struct {
	*spec.Host
	Calendar string
	// Delay is in seconds, and keeps the control planes from restarting together.
	Delay        int
	Certificates []string
}

// Files gives the script, the unit and the timer.
func (r Renewal) Files() (program, service, timer []byte) {
	return render("certs-renew.sh", r), render("certs-renew.service", r), render("certs-renew.timer", r)
}

// CreatedWith reads a kubeadm configuration of ours. The port is that of the local load balancer, or zero.
func CreatedWith(config []byte) (kubesprayDefaults bool, localPort int) {
	if _, rest, found := strings.Cut(string(config), localRemark); found {
		port, _, _ := strings.Cut(rest, ".")
		localPort, _ = strconv.Atoi(port)
	}
	return strings.Contains(string(config), defaultsRemark), localPort
}

// KubeadmConfig is a control plane's configuration for kubeadm init, without etcd's part.
func KubeadmConfig(cluster *spec.Kubernetes, h *spec.Host, endpoint string) []byte {
	return render("kubeadm-init.yaml", kubeadmNode{Host: h, Cluster: cluster, Endpoint: endpoint, ControlPlane: true})
}

// Discovery is the kubeconfig with which a node finds, trusts and enters a cluster. It holds the token.
func Discovery(endpoint string, ca []byte, token string) []byte {
	return render("discovery.yaml", struct{ Endpoint, CA, Token string }{endpoint, base64.StdEncoding.EncodeToString(ca), token})
}

// Join is how a node finds, trusts and enters a cluster.
type Join struct {
	// DiscoveryFile is the path of a [Discovery]. It takes the place of Endpoint, Token and CAHash.
	DiscoveryFile           string
	Endpoint, Token, CAHash string
	ControlPlane            bool
}

// JoinConfig is the configuration for kubeadm join. Without a discovery file, it holds the token.
func JoinConfig(cluster *spec.Kubernetes, h *spec.Host, join Join) []byte {
	return render("kubeadm-join.yaml", kubeadmNode{Host: h, Cluster: cluster, ControlPlane: join.ControlPlane, Join: join})
}

// EncryptionConfig holds the key. It is laid out as Kubespray's, so that either reads what the other has encrypted.
func EncryptionConfig(e *spec.Encryption, key []byte) []byte {
	return render("encryption.yaml", struct {
		*spec.Encryption
		Key []byte
	}{e, key})
}
