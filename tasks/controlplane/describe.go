package controlplane

import (
	"cmp"
	"path"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/templates"
)

// Describe adds what the control plane has been created with, for the inventory's defaults to follow.
func (s *State) Describe(running *spec.Running) {
	for _, server := range s.servers {
		if running.Kubernetes.IsZero() {
			running.Kubernetes = server.host.KubeadmVersion()
		}
	}
	running.HasControlPlane, running.IsForeign, running.IsAdopted = s.Exists(), s.IsForeign(), s.IsAdopted()
	for _, server := range s.established() {
		running.Kubernetes = server.manifest.version()
		if ca := server.manifest.flag("client-ca-file"); ca != "" {
			running.KubeCerts = path.Dir(ca)
		}
		if templates.IsOurs(server.config) {
			defaults, port := templates.CreatedWith(server.config)
			running.HasKubesprayDefaults, running.LocalLoadBalancerPort = defaults, cmp.Or(running.LocalLoadBalancerPort, port)
		}
		networking := yamltree.Child(server.clusterConfiguration(s.clusterConfig), "networking")
		running.PodSubnets = cmp.Or(running.PodSubnets, yamltree.Text(yamltree.Child(networking, "podSubnet")))
		running.DNSDomain = cmp.Or(running.DNSDomain, yamltree.Text(yamltree.Child(networking, "dnsDomain")))
		running.ClusterDNS = cmp.Or(running.ClusterDNS, ClusterDNSIn(server.host.Files[server.host.KubeletConfig()]))
	}
}

// clusterConfiguration is the ConfigMap's, or else the one that this host has been set up with.
func (s *server) clusterConfiguration(configMap []byte) *yaml.Node {
	return cmp.Or(yamltree.ByKind(configMap)[clusterConfigKey], yamltree.ByKind(s.config)[clusterConfigKey])
}

// KubeletConfigKey is where etcd has the ConfigMap with the configuration that all kubelets share.
const KubeletConfigKey = "/registry/configmaps/kube-system/kubelet-config"

var clusterDNS = regexp.MustCompile(`(?m)^clusterDNS:\s+- "?([0-9a-fA-F.:]+)`)

// ClusterDNSIn finds the first name server in a kubelet's configuration, also within a ConfigMap as etcd has it.
func ClusterDNSIn(config []byte) string {
	if match := clusterDNS.FindSubmatch(config); match != nil {
		return string(match[1])
	}
	return ""
}
