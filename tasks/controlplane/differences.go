package controlplane

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/templates"
)

// kubeletConfigs are kubeadm's and Kubespray's.
var kubeletConfigs = []string{"/var/lib/kubelet/config.yaml", "/etc/kubernetes/kubelet-config.yaml"}

// hostDifferences gathers one host's differences.
type hostDifferences struct {
	host  *host.Host
	found []spec.Difference
}

// add takes the variables as words. It shows no value, which may be a secret.
func (c *hostDifferences) add(differs bool, what, variables string) {
	if differs {
		c.found = append(c.found, spec.Difference{Host: c.host.Name, Variables: strings.Fields(variables), What: what})
	}
}

// Differences compares the control planes, and the nodes among the hosts, with the inventory.
func (s *State) Differences(want *spec.Cluster, hosts []*host.Host) []spec.Difference {
	var all []spec.Difference
	for _, h := range hosts {
		wanted := want.Hosts[h.Name]
		if !IsNode(want, h) {
			continue
		}
		c := &hostDifferences{host: h}
		documents := parseDocuments(templates.KubeadmConfig(want.Kubernetes, wanted, want.Kubernetes.LoadBalancer))
		if i := slices.IndexFunc(s.established(), func(s *server) bool { return s.host == h }); i >= 0 {
			c.components(s.established()[i], want.Kubernetes, wanted)
			c.clusterConfig(s.clusterConfig, documents)
		}
		c.kubelet(wanted, documents)
		all = append(all, c.found...)
	}
	return all
}

// IsNode reports whether a usable host is a node of the inventory, and kubeadm is through with it.
func IsNode(want *spec.Cluster, h *host.Host) bool {
	return h.Usable() && want.Kubernetes != nil && want.Kubernetes.HasNode(h.Name) && h.HasJoined() && !h.Exists(unfinishedMarker)
}

// parseDocuments gives a file's documents by their kind.
func parseDocuments(content []byte) map[string]*yaml.Node {
	documents := map[string]*yaml.Node{}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return documents
		}
		for _, root := range document.Content {
			documents[text(child(root, "kind"))] = root
		}
	}
}

// flagVariables names the flags that have a variable of their own.
var flagVariables = map[string]string{
	"bind-address":             "kube_apiserver_bind_address",
	"etcd-compaction-interval": "kube_apiserver_etcd_compaction_interval",
	"event-ttl":                "event_ttl_duration",
	"service-node-port-range":  "kube_apiserver_node_port_range",
	"node-cidr-mask-size-ipv4": "kube_network_node_prefix",
	"node-cidr-mask-size-ipv6": "kube_network_node_prefix_ipv6",
}

func (c *hostDifferences) components(s *server, k *spec.Kubernetes, wanted *spec.Host) {
	created := parseDocuments(c.host.Files[c.host.Paths.KubeadmConfig()])["ClusterConfiguration"]
	for _, component := range []struct {
		pod, key, variable string
		flags              map[string]string
	}{
		{host.APIServer, "apiServer", "kube_kubeadm_apiserver_extra_args", k.APIServerArgs},
		{"kube-controller-manager", "controllerManager", "kube_kubeadm_controller_extra_args", k.ControllerArgs},
		{"kube-scheduler", "scheduler", "kube_kubeadm_scheduler_extra_args", k.SchedulerArgs},
	} {
		content, _ := host.Pod{Host: c.host, Name: component.pod}.Definition(c.host.Files)
		containers := items(child(parseDocuments(content)["Pod"], "spec", "containers"))
		if len(containers) == 0 {
			continue
		}
		have := host.Process{Args: slices.Concat(texts(child(containers[0], "command")), texts(child(containers[0], "args")))}
		flags := maps.Clone(component.flags)
		// In our own file, a flag that the inventory does not have is one that has been taken out of it.
		for name := range (args{root: created, owner: []string{component.key}}).all() {
			if _, kept := flags[name]; !kept && !strings.HasPrefix(name, "etcd-servers") && templates.IsOurs(s.config) {
				flags[name] = ""
			}
		}
		for _, name := range slices.Sorted(maps.Keys(flags)) {
			// Kubespray spells the mask without its family where there is only one.
			value := cmp.Or(have.Flag(name), have.Flag(strings.TrimSuffix(strings.TrimSuffix(name, "-ipv4"), "-ipv6")))
			variable := flagVariables[name]
			if flags[name] == "" || slices.Contains(k.ExtraArgs[component.variable], name) {
				variable = component.variable
			}
			c.add(!sameValue(value, flags[name]), "--"+name+" of "+component.pod, variable)
		}
		if component.pod == host.APIServer {
			c.proxy(containers[0], k.Proxy)
		}
	}
	version := s.manifest.version()
	c.add(!version.IsZero() && version != k.Version, "the version, which is "+version.String(), "kube_version")
	c.add(s.manifest.flag("secure-port") != fmt.Sprint(wanted.Node.APIPort), "the API server's port", "kube_apiserver_port")
	c.add(s.manifest.flag("advertise-address") != wanted.Node.APIAddress, "the API server's address", "kube_apiserver_address ip ip6")
	if chain := pki.Certificates(c.host.Files[s.manifest.flag("tls-cert-file")]); chain != nil {
		missing := pki.MissingNames(chain[0], k.AskedSANs)
		c.add(len(missing) > 0, "the API server's certificate, which lacks "+strings.Join(missing, ", "),
			"supplementary_addresses_in_ssl_keys kube_vip_address apiserver_loadbalancer_domain_name loadbalancer_apiserver")
	}
}

// proxy passes over an API server that has none: there, the variables are for downloads alone.
func (c *hostDifferences) proxy(container *yaml.Node, wanted artifact.Proxy) {
	have := map[string]string{}
	for _, item := range items(child(container, "env")) {
		have[strings.ToLower(text(child(item, "name")))] = text(child(item, "value"))
	}
	differs := func(name, value string) bool { return have[name] != "" && have[name] != value }
	c.add(differs("http_proxy", wanted.HTTP), "the API server's proxy", "http_proxy")
	c.add(differs("https_proxy", wanted.HTTPS), "the API server's proxy", "https_proxy")
}

// clusterFields maps the paths in kubeadm's ClusterConfiguration to their variables.
var clusterFields = map[string]string{
	"clusterName":                 "cluster_name",
	"controlPlaneEndpoint":        "loadbalancer_apiserver",
	"imageRepository":             "kubeadm_image_repo kube_image_repo",
	"encryptionAlgorithm":         "kube_asymmetric_encryption_algorithm",
	"certificateValidityPeriod":   "kube_cert_validity_period",
	"caCertificateValidityPeriod": "kube_ca_cert_validity_period",
	"featureGates":                "kubeadm_feature_gates",
	"networking.dnsDomain":        "dns_domain cluster_name",
	"networking.serviceSubnet":    "kube_service_subnets kube_service_addresses kube_service_addresses_ipv6 ipv6_stack",
	"networking.podSubnet":        "kube_pods_subnets kube_pods_subnet kube_pods_subnet_ipv6 ipv6_stack",
}

func (c *hostDifferences) clusterConfig(configMap []byte, wanted map[string]*yaml.Node) {
	created := parseDocuments(c.host.Files[c.host.Paths.KubeadmConfig()])
	have := cmp.Or(parseDocuments(configMap)["ClusterConfiguration"], created["ClusterConfiguration"])
	for _, field := range slices.Sorted(maps.Keys(clusterFields)) {
		keys := strings.Split(field, ".")
		value := child(wanted["ClusterConfiguration"], keys...)
		isAsked := value != nil && (value.Kind != yaml.ScalarNode || value.Value != "")
		// Kubespray has had a name of its own for the load balancer, which it puts into /etc/hosts.
		isAsked = isAsked && !strings.HasPrefix(text(child(have, keys...)), "lb-apiserver.kubernetes.local:")
		c.add(have != nil && isAsked && !includes(child(have, keys...), value), "kubeadm's "+field, clusterFields[field])
	}
	if proxy := created["KubeProxyConfiguration"]; proxy != nil {
		c.add(!includes(child(proxy, "mode"), child(wanted["KubeProxyConfiguration"], "mode")), "kube-proxy's mode", "kube_proxy_mode")
	}
}

// kubeletFields maps the fields of the KubeletConfiguration that have a variable of their own.
var kubeletFields = map[string]string{
	"cgroupDriver": "kubelet_cgroup_driver containerd_use_systemd_cgroup",
	"failSwapOn":   "kubelet_fail_swap_on",
	"maxPods":      "kubelet_max_pods",
	"featureGates": "kubelet_feature_gates",
}

var kubeletDefaults = map[string]string{"maxPods": "110", "failSwapOn": "true", "cgroupDriver": "cgroupfs"}

func (c *hostDifferences) kubelet(wanted *spec.Host, documents map[string]*yaml.Node) {
	for _, process := range c.host.Processes("kubelet") {
		flags := args{root: documents["InitConfiguration"], owner: []string{"nodeRegistration"}, key: "kubeletExtraArgs"}.all()
		for _, name := range slices.Sorted(maps.Keys(flags)) {
			// The address is the API server's too, and is compared there.
			c.add(name != "node-ip" && !sameValue(process.Flag(name), flags[name]), "--"+name+" of the kubelet", "kubelet_custom_flags")
		}
		name := strings.ToLower(cmp.Or(process.Flag("hostname-override"), c.host.Facts.NodeName))
		c.add(name != wanted.Node.Name, "the node's name, which is "+name, "kube_override_hostname")
		have := parseDocuments(c.host.Files[path.Clean(process.Flag("config"))])["KubeletConfiguration"]
		if have == nil {
			continue
		}
		for pair := range slices.Chunk(documents["KubeletConfiguration"].Content, 2) {
			field, value := pair[0].Value, child(have, pair[0].Value)
			// kubeadm leaves out what is the kubelet's default, or empty.
			value = cmp.Or(value, scalarNode(kubeletDefaults[field]))
			variables := kubeletFields[field]
			if _, isExtra := wanted.Node.Kubelet.Extra.Get(field); isExtra {
				variables = "kubelet_config_extra_args"
			}
			c.add(!includes(value, pair[1]), "the kubelet's "+field, variables)
		}
	}
}

// includes reports whether have says all that wanted does. It may say more, as kubeadm fills in defaults.
func includes(have, wanted *yaml.Node) bool {
	switch wanted.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(wanted.Content, 2) {
			if !includes(child(have, pair[0].Value), pair[1]) {
				return false
			}
		}
		return true
	case yaml.SequenceNode:
		return slices.EqualFunc(items(have), wanted.Content, includes)
	}
	return sameValue(text(have), wanted.Value) || text(have) == "" && slices.Contains([]string{"0", "false", "null"}, wanted.Value)
}

func sameValue(a, b string) bool {
	x, errA := time.ParseDuration(a)
	y, errB := time.ParseDuration(b)
	return strings.EqualFold(a, b) || errA == nil && errB == nil && x == y
}
