package resolve

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// readClusterNode adds what only a node of the cluster has.
func (r reader) readClusterNode(n *spec.Node) {
	n.Images = r.kubernetesImages(n.Version)
	n.LoadBalancerImage = r.loadBalancerImage()
	images := r.networkImages()
	for _, name := range slices.Sorted(maps.Keys(images)) {
		n.NetworkImages = append(n.NetworkImages, images[name])
	}
	if r.installsDNS() {
		n.DNSImages = []spec.Image{r.imageOf("coredns")}
	}
	if slices.Contains(r.roles.ControlPlane, r.host) {
		if address := r.text("main_access_ip"); address != "" {
			n.AccessEndpoint = spec.HostPort(address, n.APIPort)
		}
	}
	dns := setting("clusterDNS", r.clusterDNS(), "skydns_server", "manual_dns_server")
	n.Kubelet.Settings = append(r.settings(kubelet), dns)
	n.Sysctls, n.Drain = r.sysctls(), r.drain()
	mode := r.kubeProxyMode()
	n.Modules = slices.Concat([]string{"overlay", "br_netfilter"}, map[string][]string{
		"ipvs": append(slices.Clone(r.list("kube_proxy_ipvs_modules")), "nf_conntrack"), "nftables": {"nf_tables"},
	}[mode])
	n.NeedsIPSet = mode == "ipvs" || r.firstControlPlane().plugin() == spec.Calico
	n.PatchesDir = r.text("kubeadm_patches_dir")
	for i, p := range read[[]patchRecord](r, "kubeadm_patches") {
		name := fmt.Sprintf("%s%d+%s.yaml", p.Target, i, cmp.Or(p.Type, "strategic"))
		n.Patches = append(n.Patches, spec.ConfigFile{
			Path: path.Join(n.PatchesDir, name), Content: append(slices.Clone(p.Patch), '\n'), Variables: []string{"kubeadm_patches"},
		})
	}
}

// kubeProxyMode is "" without kube-proxy, and for a cluster that was created with kubeadm's default.
func (r reader) kubeProxyMode() string {
	cluster, running := r.firstControlPlane(), r.observed.Running
	skipped := cluster.skippedInitPhases()
	isKubeadms := running.HasControlPlane && !running.HasKubesprayDefaults && !cluster.isSet("kube_proxy_mode")
	if isKubeadms || slices.Contains(skipped, "addon/kube-proxy") || slices.Contains(skipped, "addon") {
		return ""
	}
	return cluster.text("kube_proxy_mode")
}

func (r reader) drain() spec.Drain {
	attempts := func(prefix string) spec.DrainAttempts {
		return spec.DrainAttempts{
			GracePeriod: r.number(prefix + "grace_period"), Timeout: r.text(prefix + "timeout"),
			Retries: r.number(prefix + "retries"), Delay: time.Duration(r.number(prefix+"retry_delay_seconds")) * time.Second,
		}
	}
	d := spec.Drain{
		Enabled: r.boolean("drain_nodes"), PodSelector: r.text("drain_pod_selector"), Eviction: attempts("drain_"),
		Always: r.boolean("upgrade_node_always_cordon"), UncordonOnFailure: r.boolean("upgrade_node_uncordon_after_drain_failure"),
		MustSucceed: r.boolean("upgrade_node_fail_if_drain_fails"), MustSucceedForRemoval: !r.boolean("allow_ungraceful_removal"),
	}
	if r.boolean("drain_fallback_enabled") {
		d.Fallback = new(attempts("drain_fallback_"))
	}
	return d
}

func (r reader) sysctls() []string {
	var all []string
	// With protectKernelDefaults, the kubelet does not set these itself, and does not start without them.
	if r.boolean("kubelet_protect_kernel_defaults") {
		all = []string{
			"kernel.keys.root_maxbytes = 25000000", "kernel.keys.root_maxkeys = 1000000", "kernel.panic = 10", "kernel.panic_on_oops = 1",
			"vm.overcommit_memory = 1", "vm.panic_on_oom = 0",
		}
	}
	for _, s := range read[[]sysctlRecord](r, "additional_sysctl") {
		all = append(all, fmt.Sprintf("%s = %s", s.Name, s.Value))
	}
	return all
}

// readRegistries adds how containerd reaches registries, and the limits of its unit.
func (r reader) readRegistries(c *spec.Containerd) {
	for _, registry := range read[[]registryRecord](r, "containerd_registries_mirrors") {
		c.Mirrors = append(c.Mirrors, hostsFile(registry))
	}
	for _, l := range read[[]loginRecord](r, "containerd_registry_auth") {
		r.secrets.add([]any{string(l.Password), string(l.Auth)})
		c.Logins = append(c.Logins, spec.RegistryLogin{
			Registry: string(l.Registry), Username: string(l.Username), Password: string(l.Password), Auth: string(l.Auth),
		})
	}
	c.Limits = map[string]string{
		"LimitNOFILE": r.text("containerd_limit_open_file_num"), "LimitNPROC": r.text("containerd_limit_proc_num"),
		"LimitCORE": r.text("containerd_limit_core"), "LimitMEMLOCK": r.text("containerd_limit_mem_lock"),
	}
}

// hostsFile keeps the mirrors in their order, which is the one that containerd tries.
func hostsFile(registry registryRecord) spec.ConfigFile {
	file := spec.ConfigFile{
		Path:      path.Join(spec.ContainerdHostsDir, string(registry.Prefix), "hosts.toml"),
		Variables: []string{"containerd_registries_mirrors"},
	}
	file.Content = fmt.Appendf(nil, "server = %s\n", asJSON(cmp.Or(registry.Server, "https://"+registry.Prefix)))
	for _, m := range registry.Mirrors {
		file.Content = fmt.Appendf(file.Content, "\n[host.%s]\n  skip_verify = %t\n  override_path = %t\n",
			asJSON(m.Host), m.SkipVerify, m.OverridePath)
		for _, field := range [][2]string{{"capabilities", asJSON(m.Capabilities)}, {"ca", asJSON(m.CA)}, {"client", asJSON(m.Client)}} {
			if field[1] != "null" {
				file.Content = fmt.Appendf(file.Content, "  %s = %s\n", field[0], field[1])
			}
		}
		if len(m.Header) > 0 {
			file.Secret = true
			file.Content = fmt.Appendf(file.Content, "  [host.%s.header]\n", asJSON(m.Host))
		}
		for _, name := range slices.Sorted(maps.Keys(m.Header)) {
			file.Content = fmt.Appendf(file.Content, "    %s = %s\n", asJSON(name), asJSON(m.Header[name]))
		}
	}
	return file
}

// asJSON also suits TOML, for text and lists of it.
func asJSON[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}
