package controlplane

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/yamltree"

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
			c.clusterConfig(s.established()[i].clusterConfiguration(s.clusterConfig), documents)
			c.kubeProxy(parseDocuments(s.established()[i].config), documents, want.Kubernetes.KubeProxy)
		}
		c.files(configFiles(want, h), s.IsForeign())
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
	// What can be read is compared, and the rest is for kubeadm to refuse.
	roots, _ := yamltree.Documents(content)
	for _, root := range roots {
		documents[yamltree.Text(yamltree.Child(root, "kind"))] = root
	}
	return documents
}

func (c *hostDifferences) components(s *server, k *spec.Kubernetes, wanted *spec.Host) {
	c.component(s, host.APIServer, "apiServer", "kube_kubeadm_apiserver_extra_args", k.APIServer)
	c.component(s, "kube-controller-manager", "controllerManager", "kube_kubeadm_controller_extra_args", k.ControllerManager)
	c.component(s, "kube-scheduler", "scheduler", "kube_kubeadm_scheduler_extra_args", k.Scheduler)
	c.proxy(containerOf(s.manifest.content), k.Proxy)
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

// component takes the pod's name, its key in kubeadm's configuration, and the variable with its extra flags.
func (c *hostDifferences) component(s *server, pod, key, extraArgs string, wanted spec.Component) {
	content, _ := host.Pod{Host: c.host, Name: pod}.Definition(c.host.Files)
	container := containerOf(content)
	if container == nil {
		return
	}
	have, flags := processOf(container), wanted.Flags.Flags()
	// In our own file, a flag that the inventory does not have is one that has been taken out of it.
	for name := range (args{root: parseDocuments(s.config)[clusterConfigKey], owner: []string{key}}).all() {
		if _, kept := flags[name]; !kept && !strings.HasPrefix(name, "etcd-servers") && templates.IsOurs(s.config) {
			flags[name] = ""
		}
	}
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		// Kubespray spells the mask without its family where there is only one.
		value := cmp.Or(have.Flag(name), have.Flag(strings.TrimSuffix(strings.TrimSuffix(name, "-ipv4"), "-ipv6")))
		variables := strings.Join(wanted.Flags.VariablesOf(name), " ")
		if flags[name] == "" {
			variables += " " + extraArgs
		}
		c.add(!sameValue(cmp.Or(value, flagDefaults[name]), cmp.Or(flags[name], flagDefaults[name])), "--"+name+" of "+pod, variables)
	}
	mounts := yamltree.Items(yamltree.Child(container, "volumeMounts"))
	for _, v := range wanted.Volumes {
		isMounted := slices.ContainsFunc(mounts, func(m *yaml.Node) bool {
			return yamltree.Text(yamltree.Child(m, "mountPath")) == v.MountPath
		})
		c.add(!isMounted, "the volume "+v.Name+" of "+pod, v.Variable)
	}
}

// flagDefaults are Kubernetes' own, where an inventory may well spell them out.
var flagDefaults = map[string]string{
	"profiling": "true", "enable-aggregator-routing": "false", "service-account-lookup": "true", "request-timeout": "1m",
	"default-not-ready-toleration-seconds": "300", "default-unreachable-toleration-seconds": "300",
}

// files compares those that etcdspray makes from variables. Another tool spells the same settings otherwise, so its files count as right.
func (c *hostDifferences) files(wanted []spec.ConfigFile, foreign bool) {
	for _, f := range wanted {
		differs := !c.host.Exists(f.Path) || !foreign && !bytes.Equal(c.host.Files[f.Path], f.Content)
		c.add(differs, f.Path, strings.Join(f.Variables, " "))
	}
}

// ConfigFiles names the files that Differences compares on a node, beyond those of Query and NodeQuery.
func ConfigFiles(want *spec.Cluster, h *host.Host) []string {
	var names []string
	for _, f := range configFiles(want, h) {
		names = append(names, f.Path)
	}
	return names
}

func configFiles(want *spec.Cluster, h *host.Host) []spec.ConfigFile {
	if !want.Kubernetes.IsControlPlane(h.Name) {
		return want.Hosts[h.Name].Node.Patches
	}
	return slices.Concat(want.Kubernetes.Files, want.Hosts[h.Name].Node.Patches)
}

// proxy passes over an API server that has none: there, the variables are for downloads alone.
func (c *hostDifferences) proxy(container *yaml.Node, wanted artifact.Proxy) {
	have := map[string]string{}
	for _, item := range yamltree.Items(yamltree.Child(container, "env")) {
		have[strings.ToLower(yamltree.Text(yamltree.Child(item, "name")))] = yamltree.Text(yamltree.Child(item, "value"))
	}
	differs := func(name, value string) bool { return have[name] != "" && have[name] != value }
	c.add(differs("http_proxy", wanted.HTTP), "the API server's proxy", "http_proxy")
	c.add(differs("https_proxy", wanted.HTTPS), "the API server's proxy", "https_proxy")
}

// includes reports whether have says all that wanted does. It may say more, as kubeadm fills in defaults.
func includes(have, wanted *yaml.Node) bool {
	switch wanted.Kind {
	case yaml.MappingNode:
		for pair := range slices.Chunk(wanted.Content, 2) {
			if !includes(yamltree.Child(have, pair[0].Value), pair[1]) {
				return false
			}
		}
		return true
	case yaml.SequenceNode:
		return slices.EqualFunc(yamltree.Items(have), wanted.Content, includes)
	}
	return sameValue(yamltree.Text(have), wanted.Value) || yamltree.Text(have) == "" && slices.Contains([]string{"0", "false", "null"},
		wanted.Value)
}

func sameValue(a, b string) bool {
	x, errA := time.ParseDuration(a)
	y, errB := time.ParseDuration(b)
	return strings.EqualFold(a, b) || errA == nil && errB == nil && x == y
}
