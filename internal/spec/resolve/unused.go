package resolve

import (
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// inKubernetes reports whether the host is a control plane or a worker.
func (s scope) inKubernetes() bool { return s.nodes[s.host] }

func (s scope) runsKubelet() bool {
	return s.inKubernetes() || slices.Contains(s.roles.Core(), s.host) && !s.differs("etcd_deployment_type", string(spec.TypeKubeadm))
}

// differs reports whether a variable is known to have another value. One that cannot be read may have any.
func (s scope) differs(name, value string) bool {
	text, err := s.firstText(name)
	return err == nil && text != value
}

// whyUnused tells why nothing on this host depends on a variable, or gives "".
// It is asked only about a value that is wrong, which then blocks nothing.
func (s scope) whyUnused(v variable) string {
	isCore := slices.Contains(s.roles.Core(), s.host)
	switch {
	case !isCore && !s.inKubernetes():
		return "this host runs neither etcd nor Kubernetes"
	case !isCore && strings.HasPrefix(v.name, "etcd_") && !slices.Contains(readOnAllHosts, v.name):
		return notAMember
	case !s.mayApplyToType(v):
		return "it does not apply to this etcd_deployment_type"
	case isIn(v, clusterVariables(), nodeVariables(), registryVariables()) && !slices.Contains(readForEtcd, v.name) && !s.runsKubelet(),
		isKubeletDownload(v.name) && !s.runsKubelet():
		return "this host runs no kubelet"
	case isIn(v, clusterVariables()) && !slices.Contains(readForEtcd, v.name) && !s.inKubernetes():
		return "this host is not in Kubernetes"
	case v.name == "kube_version" && len(s.roles.ControlPlane) == 0 && !s.runsKubelet() && s.isSet("etcd_version"):
		return "this host runs no kubelet"
	}
	return s.whyDisabled(v.name)
}

// mayApplyToType is false only if the host's deployment type is known to ignore the variable.
func (s scope) mayApplyToType(v variable) bool {
	mayBe := func(t spec.Type) bool { return !s.differs("etcd_deployment_type", string(t)) }
	return v.only == nil || slices.ContainsFunc(v.only, mayBe)
}

// readForEtcd lists the variables of Kubernetes that matter to etcd on any host.
var readForEtcd = []string{
	"kube_version", "cluster_name", "dns_domain", "kube_apiserver_address", "container_manager",
	"kube_config_dir", "kube_cert_dir", "kube_manifest_dir",
}

// clusterVariables matter only on the nodes of a cluster.
var clusterVariables = sync.OnceValue(func() []variable {
	return slices.Concat(controlPlaneVariables(), componentVariables(), securityVariables(), loadBalancerVariables(), networkVariables(),
		dnsVariables(), kubeProxyVariables(), clusterNodeVariables())
})

func isIn(v variable, sections ...[]variable) bool {
	return slices.ContainsFunc(slices.Concat(sections...), func(other variable) bool { return other.name == v.name })
}

func isKubeletDownload(name string) bool {
	return hasPrefix(name, "kubeadm_ kubelet_ kubectl_ containerd_ runc_ cni_ crictl_ pod_infra_")
}

func hasPrefix(name, prefixes string) bool {
	return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// conditions lists the variables that count only while another has a certain value. A name that ends in _ is a prefix.
var conditions = []struct{ names, by, value string }{
	{"ip access_ip kube_service_addresses kube_pods_subnet kube_network_node_prefix", "ipv4_stack", "true"},
	{"ip6 access_ip6 kube_service_addresses_ipv6 kube_pods_subnet_ipv6 kube_network_node_prefix_ipv6", "ipv6_stack", "true"},
	{"etcd_events_", "etcd_events_cluster_enabled", "true"},
	{"etcd_experimental_distributed_tracing_", "etcd_experimental_enable_distributed_tracing", "true"},
	{"etcd_metrics_port", "etcd_listen_metrics_urls", ""},
	{"certificates_key_size certificates_duration", "cert_management", "script"},
	{"calico_ nat_outgoing nat_outgoing_ipv6", "kube_network_plugin", "calico"},
	{"flannel_", "kube_network_plugin", "flannel"},
	{"cilium_", "kube_network_plugin", "cilium"},
	{"custom_cni_", "kube_network_plugin", "custom_cni"},
	{"kube_proxy_", "kube_proxy_remove", "false"},
	{"kube_oidc_", "kube_oidc_auth", "true"},
	{"kube_encrypt_token kube_encryption_", "kube_encrypt_secret_data", "true"},
	{"audit_log_", "kubernetes_audit", "true"},
	{"audit_webhook_", "kubernetes_audit_webhook", "true"},
	{"docker_bin_dir", "etcd_deployment_type", "docker"},
	{"containerd_ runc_", "container_manager", "containerd"},
	{"containerd_static_archive_checksum", "containerd_static_binary", "true"},
	{"containerd_archive_checksum", "containerd_static_binary", "false"},
}

func (s scope) whyDisabled(name string) string {
	for _, c := range conditions {
		covers := slices.ContainsFunc(strings.Fields(c.names), func(n string) bool {
			return n == name || strings.HasSuffix(n, "_") && strings.HasPrefix(name, n)
		})
		// The kubelet's cgroup driver follows containerd_use_systemd_cgroup with any runtime.
		if !covers || name == c.by || name == "containerd_use_systemd_cgroup" || !s.differs(c.by, c.value) {
			continue
		}
		if c.value == "" {
			return c.by + " is set"
		}
		return c.by + " is not " + c.value
	}
	if hasPrefix(name, "etcd_backup_hook etcd_backup_retention_count") {
		if schedule, err := s.firstText("etcd_backup_schedule"); err == nil && schedule == "" {
			return "etcd_backup_schedule is not set"
		}
	}
	return ""
}

// defaultValue gives the default in place of a value that is wrong and unused.
func (s scope) defaultValue(v variable) any {
	data := v.value
	if template, ok := data.(string); ok {
		data, _ = s.vars.Eval(s.host, template) // The default may be made from another such value.
	}
	value, _ := v.parse(data, false, nil)
	return value
}
