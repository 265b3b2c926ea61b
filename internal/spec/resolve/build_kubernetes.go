package resolve

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// node reads a kubelet's host. Outside Kubernetes, the kubelet is there for etcd's static pod alone.
func (r reader) node(inKubernetes bool) *spec.Node {
	version, _ := r.kubeVersion()
	n := &spec.Node{
		Name: r.nodeName(), Version: version, IPs: r.list("main_ips"),
		APIAddress: r.text("kube_apiserver_address"), APIPort: r.number("kube_apiserver_port"),
		Runtime: r.text("container_manager"), CRISocket: r.text("cri_socket"),
		IgnoredChecks: r.list("kubeadm_ignore_preflight_errors"),
		Kubelet: spec.Kubelet{
			CgroupDriver: r.text("kubelet_cgroup_driver"), FailSwapOn: r.flag("kubelet_fail_swap_on"), MaxPods: r.number("kubelet_max_pods"),
			FeatureGates: r.gates("kubelet_feature_gates"), Extra: r.mapping("kubelet_config_extra_args"), Flags: r.kubeletFlags(),
		},
		Files: map[string]spec.File{},
		Pause: r.image(r.text("pod_infra_image_repo"), r.text("pod_infra_image_tag")),
	}
	programs := []string{"kubelet", "crictl"}
	if n.Runtime == "containerd" {
		programs = append(programs, "containerd", "runc")
		n.Containerd = spec.Containerd{
			Version: r.version("containerd_version"), Root: r.text("containerd_storage_dir"), State: r.text("containerd_state_dir"),
			SystemdCgroup: r.flag("containerd_use_systemd_cgroup"), Extra: r.mapping("containerd_extra_runtime_args"), Proxy: r.proxy(),
		}
	}
	if inKubernetes {
		programs = append(programs, "kubeadm", "kubectl", "cni")
		n.Images = r.kubernetesImages(version)
	}
	for _, name := range programs {
		n.Files[name] = r.file(name)
	}
	return n
}

func (r reader) nodeName() string {
	name := r.text("kube_override_hostname")
	if facts := r.observed.Facts[r.host]; name == "" && facts != nil {
		name = facts.NodeName
	}
	return strings.ToLower(cmp.Or(name, r.host))
}

func (r reader) kubernetesImages(version spec.Version) []spec.Image {
	var names []string
	if slices.Contains(r.roles.ControlPlane, r.host) {
		names = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}
	}
	if !slices.Contains(r.skippedInitPhases(), "addon/kube-proxy") {
		names = append(names, "kube-proxy")
	}
	var images []spec.Image
	for _, name := range names {
		images = append(images, r.image(r.text("kubeadm_image_repo")+"/"+name, "v"+version.String()))
	}
	return images
}

func (r reader) skippedInitPhases() []string {
	if r.flag("kube_proxy_remove") {
		return spec.Unique(r.list("kubeadm_init_phases_skip"), []string{"addon/kube-proxy"})
	}
	return r.list("kubeadm_init_phases_skip")
}

func (r reader) gates(name string) map[string]bool {
	gates := map[string]bool{}
	for _, pair := range r.list(name) {
		gate, on, _ := strings.Cut(pair, "=")
		gates[gate] = strings.EqualFold(on, "true")
	}
	return gates
}

func (r reader) kubernetes(c *spec.Cluster) *spec.Kubernetes {
	k := &spec.Kubernetes{
		Version: r.version("kube_version"), Workers: r.roles.Workers,
		Name: r.text("cluster_name"), DNSDomain: r.text("dns_domain"),
		ServiceSubnets: r.text("kube_service_subnets"), PodSubnets: r.text("kube_pods_subnets"),
		ImageRepository: r.text("kubeadm_image_repo"), ProxyMode: r.text("kube_proxy_mode"),
		LocalEtcd: r.flag("etcd_kubeadm_local_endpoint"), LocalEtcdIsSet: r.isSet("etcd_kubeadm_local_endpoint"),
		APIServerArgs: r.args("kube_kubeadm_apiserver_extra_args", map[string]string{
			"bind-address":             r.text("kube_apiserver_bind_address"),
			"etcd-compaction-interval": r.text("kube_apiserver_etcd_compaction_interval"),
			"event-ttl":                r.duration("event_ttl_duration").String(),
			"service-node-port-range":  r.text("kube_apiserver_node_port_range"),
			"storage-backend":          r.text("kube_apiserver_storage_backend"),
		}),
		ControllerArgs: r.args("kube_kubeadm_controller_extra_args", r.nodeMaskArgs()),
		SchedulerArgs:  r.args("kube_kubeadm_scheduler_extra_args", map[string]string{}),
		FeatureGates:   r.gates("kubeadm_feature_gates"),
		KeyAlgorithm:   r.text("kube_asymmetric_encryption_algorithm"),
		CertValidity:   r.duration("kube_cert_validity_period"), CAValidity: r.duration("kube_ca_cert_validity_period"),
		SkipInitPhases: r.skippedInitPhases(), SkipJoinPhases: r.list("kubeadm_join_phases_skip"),
		Timeout: r.duration("kubeadm_init_timeout"),
	}
	if r.text("kube_network_plugin") == "kube-ovn" {
		k.PodSubnets = ""
	}
	r.checkSubnets(k)
	k.ExtraArgs = map[string][]string{}
	for _, component := range []string{"apiserver", "controller", "scheduler"} {
		name := "kube_kubeadm_" + component + "_extra_args"
		k.ExtraArgs[name] = slices.Sorted(maps.Keys(r.args(name, map[string]string{})))
	}
	names := r.readLoadBalancer(k)
	k.AskedSANs = spec.Unique(names, []string{r.text("kube_vip_address")}, r.list("supplementary_addresses_in_ssl_keys"))
	for _, name := range r.roles.ControlPlane {
		h := c.Hosts[name]
		k.ControlPlane = append(k.ControlPlane, h)
		names = spec.Unique(names, []string{h.Node.Name}, h.Addresses, hostNames(r.observed.Facts[name]))
	}
	k.SANs = spec.Unique([]string{"localhost", spec.Loopback, "::1", r.text("kube_vip_address")}, names, r.list("supplementary_addresses_in_ssl_keys"))
	k.Proxy = r.clusterProxy(c, k)
	return k
}

func (r reader) clusterProxy(c *spec.Cluster, k *spec.Kubernetes) artifact.Proxy {
	proxy := r.proxy()
	if proxy.HTTP == "" && proxy.HTTPS == "" {
		return artifact.Proxy{}
	}
	direct := slices.Concat(strings.Split(proxy.Skip, ","), k.SANs, strings.Split(k.ServiceSubnets+","+k.PodSubnets, ","))
	for _, name := range r.roles.Core() {
		direct = append(direct, c.Hosts[name].Addresses...)
	}
	for _, m := range c.Main().Members {
		direct = append(direct, spec.Hostnames(m.Settings)...)
	}
	// An API server dials each kubelet. A worker whose address only its facts tell is covered by no_proxy alone.
	for _, name := range r.roles.Workers {
		worker := r.reader(name, &notes{})
		direct = append(direct, worker.nodeName(), worker.text("ip"), worker.text("access_ip"), worker.text("ip6"))
	}
	direct = append(direct, ".svc", "."+k.DNSDomain)
	proxy.Skip = strings.Join(spec.Unique(direct), ",")
	return proxy
}

func (r reader) checkSubnets(k *spec.Kubernetes) {
	for service := range strings.SplitSeq(k.ServiceSubnets, ",") {
		for pod := range strings.SplitSeq(k.PodSubnets, ",") {
			services, _ := netip.ParsePrefix(service)
			pods, _ := netip.ParsePrefix(pod)
			if !services.Overlaps(pods) {
				continue
			}
			names := []string{"kube_pods_subnet", "kube_service_addresses", "kube_pods_subnets", "kube_service_subnets"}
			if pods.Addr().Is6() {
				names[0], names[1] = names[0]+"_ipv6", names[1]+"_ipv6"
			}
			r.reject(names[max(0, slices.IndexFunc(names, r.isSet))], "the subnets of pods and services overlap: "+pod+" and "+service)
		}
	}
}

// readLoadBalancer returns the balancer's address and name.
func (r reader) readLoadBalancer(k *spec.Kubernetes) []string {
	balancer, domain := r.table("loadbalancer_apiserver"), r.text("apiserver_loadbalancer_domain_name")
	if balancer == nil {
		return []string{domain}
	}
	name := cmp.Or(domain, balancer["address"])
	number, err := port.parse(cmp.Or(balancer["port"], strconv.Itoa(r.number("kube_apiserver_port"))))
	if err != nil || !isIP(name) && !isDNSName(name) {
		r.reject("loadbalancer_apiserver", "loadbalancer_apiserver needs an address, and a port from 1 to 65535")
		return nil
	}
	k.LoadBalancer = spec.HostPort(name, int(number.(int64)))
	return []string{balancer["address"], name}
}

func (r reader) nodeMaskArgs() map[string]string {
	args := map[string]string{}
	if r.flag("ipv4_stack") {
		args["node-cidr-mask-size-ipv4"] = strconv.Itoa(r.number("kube_network_node_prefix"))
	}
	if r.flag("ipv6_stack") {
		args["node-cidr-mask-size-ipv6"] = strconv.Itoa(r.number("kube_network_node_prefix_ipv6"))
	}
	return args
}

// args lays a variable's flags over the usual ones.
func (r reader) args(name string, args map[string]string) map[string]string {
	for flag, value := range r.table(name) {
		flag = strings.TrimPrefix(flag, "--")
		if slices.Contains([]string{"etcd-servers", "etcd-servers-overrides", "etcd-cafile", "etcd-certfile", "etcd-keyfile"}, flag) {
			r.reject(name, name+" must not set "+flag+", which follows the live etcd cluster")
		}
		args[flag] = value
	}
	return args
}
