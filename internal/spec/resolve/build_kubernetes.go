package resolve

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

func (r reader) skippedInitPhases() []string {
	if r.boolean("kube_proxy_remove") || r.replacesKubeProxy() {
		return spec.Unique(r.list("kubeadm_init_phases_skip"), []string{"addon/kube-proxy"})
	}
	return r.list("kubeadm_init_phases_skip")
}

// cannotCreate refuses a new control plane. Commands on one that exists go on, since they do not act on the variable.
func (r reader) cannotCreate(k *spec.Kubernetes, name, message string) {
	f := rules.NewFinding("cannot-create", deprecations.Error, name, r.definition(r.host, name), message)
	k.Unsupported = cmp.Or(k.Unsupported, rules.Findings{f}.Err())
	if !r.observed.Running.HasControlPlane {
		f.Severity = deprecations.Warning
		r.found.Add(f, r.host)
	}
}

// keep notes a setting that stays as the running cluster has it.
func (r reader) keep(k *spec.Kubernetes, what string, variables ...string) {
	k.Kept = append(k.Kept, spec.Difference{Host: r.host, Variables: variables, What: what, Why: "a running cluster keeps that"})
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
		LocalEtcd:       r.boolean("etcd_kubeadm_local_endpoint"),
		LocalEtcdIsSet:  r.isSet("etcd_kubeadm_local_endpoint"),
		FeatureGates:    r.gates("kubeadm_feature_gates"),
		KeyAlgorithm:    r.text("kube_asymmetric_encryption_algorithm"),
		CertValidity:    r.duration("kube_cert_validity_period"),
		CAValidity:      r.duration("kube_ca_cert_validity_period"),
		SkipInitPhases:  r.skippedInitPhases(),
		SkipJoinPhases:  r.list("kubeadm_join_phases_skip"),
		Timeout:         r.duration("kubeadm_init_timeout"),
	}
	k.IsAdopted, k.Serial = r.observed.Running.IsAdopted, r.list("serial")
	k.Renewal.OnUpgrade = r.boolean("kubeadm_upgrade_auto_cert_renewal")
	if r.boolean("auto_renew_certificates") {
		k.Renewal.Calendar = r.text("auto_renew_certificates_systemd_calendar")
	}
	k.HasKubesprayDefaults = !r.observed.Running.HasControlPlane || r.observed.Running.HasKubesprayDefaults
	if r.text("kube_network_plugin") == "kube-ovn" {
		k.PodSubnets = ""
	}
	r.checkSubnets(k)
	for _, name := range r.roles.ControlPlane {
		k.ControlPlane = append(k.ControlPlane, c.Hosts[name])
	}
	balancerNames := r.readLoadBalancer(k)
	r.readSANs(k, balancerNames)
	k.Proxy = r.clusterProxy(c, k)
	k.LocalLoadBalancer = r.localLoadBalancer(k)
	r.readComponents(k)
	k.KubeProxy = r.kubeProxy(k)
	k.DNS = r.dns(k)
	k.Metadata = r.nodeMetadata()
	if k.Network = r.network(k); k.Network == nil {
		k.NetworkAdvice = r.networkAdvice(k)
	}
	if r.boolean("kubeconfig_localhost") {
		k.LocalKubeconfig = filepath.Join(r.text("artifacts_dir"), "admin.conf")
	}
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
