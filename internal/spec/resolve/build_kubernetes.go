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

func (r reader) skippedInitPhases() []string {
	if r.boolean("kube_proxy_remove") {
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
		Version:         r.version("kube_version"),
		Workers:         r.roles.Workers,
		Name:            r.text("cluster_name"),
		DNSDomain:       r.text("dns_domain"),
		ServiceSubnets:  r.text("kube_service_subnets"),
		PodSubnets:      r.text("kube_pods_subnets"),
		ImageRepository: r.text("kubeadm_image_repo"),
		ProxyMode:       r.text("kube_proxy_mode"),
		LocalEtcd:       r.boolean("etcd_kubeadm_local_endpoint"),
		LocalEtcdIsSet:  r.isSet("etcd_kubeadm_local_endpoint"),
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
		CertValidity:   r.duration("kube_cert_validity_period"),
		CAValidity:     r.duration("kube_ca_cert_validity_period"),
		SkipInitPhases: r.skippedInitPhases(),
		SkipJoinPhases: r.list("kubeadm_join_phases_skip"),
		Timeout:        r.duration("kubeadm_init_timeout"),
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
	for _, name := range r.roles.ControlPlane {
		k.ControlPlane = append(k.ControlPlane, c.Hosts[name])
	}
	balancerNames := r.readLoadBalancer(k)
	r.readSANs(k, balancerNames)
	k.Proxy = r.clusterProxy(c, k)
	return k
}

func (r reader) readSANs(k *spec.Kubernetes, balancerNames []string) {
	vip := []string{r.text("kube_vip_address")}
	supplementary := r.list("supplementary_addresses_in_ssl_keys")
	var own []string
	for _, h := range k.ControlPlane {
		own = slices.Concat(own, []string{h.Node.Name}, h.Addresses, hostNames(r.observed.Facts[h.Name]))
	}
	k.AskedSANs = spec.Unique(balancerNames, vip, supplementary)
	k.SANs = spec.Unique([]string{"localhost", spec.Loopback, "::1"}, vip, balancerNames, own, supplementary)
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
		worker := r.reader(name, &results{})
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
			firstSet := max(0, slices.IndexFunc(names, r.isSet))
			r.reject(names[firstSet], "the pod subnet "+pod+" overlaps the service subnet "+service+"; change one of them")
		}
	}
}

// readLoadBalancer returns the balancer's address and name.
func (r reader) readLoadBalancer(k *spec.Kubernetes) []string {
	balancer := r.textMap("loadbalancer_apiserver")
	domain := r.text("apiserver_loadbalancer_domain_name")
	if balancer == nil {
		return []string{domain}
	}
	name := cmp.Or(domain, balancer["address"])
	apiPort := strconv.Itoa(r.number("kube_apiserver_port"))
	number, err := port.parse(cmp.Or(balancer["port"], apiPort))
	if err != nil || !isIP(name) && !isDNSName(name) {
		r.reject("loadbalancer_apiserver",
			"loadbalancer_apiserver has no valid address or port; give it an address, and a port from 1 to 65535")
		return nil
	}
	k.LoadBalancer = spec.HostPort(name, int(number.(int64)))
	return []string{balancer["address"], name}
}

func (r reader) nodeMaskArgs() map[string]string {
	args := map[string]string{}
	if r.boolean("ipv4_stack") {
		args["node-cidr-mask-size-ipv4"] = strconv.Itoa(r.number("kube_network_node_prefix"))
	}
	if r.boolean("ipv6_stack") {
		args["node-cidr-mask-size-ipv6"] = strconv.Itoa(r.number("kube_network_node_prefix_ipv6"))
	}
	return args
}

// args adds a variable's flags to the default ones, and overrides them.
func (r reader) args(name string, args map[string]string) map[string]string {
	for flag, value := range r.textMap(name) {
		flag = strings.TrimPrefix(flag, "--")
		switch flag {
		case "etcd-servers", "etcd-servers-overrides", "etcd-cafile", "etcd-certfile", "etcd-keyfile":
			r.reject(name, name+" must not set "+flag+", because etcdspray sets it to match the running etcd cluster; remove it")
		}
		args[flag] = value
	}
	return args
}
