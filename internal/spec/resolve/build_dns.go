package resolve

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// kubeadmInstallsDNS holds if the inventory has taken CoreDNS out of the phases to skip.
func (r reader) kubeadmInstallsDNS() bool {
	skipped := r.list("kubeadm_init_phases_skip")
	return !slices.Contains(skipped, "addon/coredns") && !slices.Contains(skipped, "addon")
}

// installsDNS adds none to a cluster that was created without, unless the inventory asks for that or for a network.
func (r reader) installsDNS() bool {
	cluster, running := r.firstControlPlane(), r.observed.Running
	isDefault := !cluster.isSet("dns_mode") && r.plugin() == ""
	if isDefault && running.HasControlPlane && !running.HasKubesprayDefaults {
		return false
	}
	return strings.HasPrefix(cluster.text("dns_mode"), "coredns") && cluster.boolean("deploy_coredns") && !cluster.kubeadmInstallsDNS()
}

// clusterDNS is what a kubelet gives its pods. It never names a nodelocaldns, since none is installed.
func (r reader) clusterDNS() []string {
	cluster := r.firstControlPlane()
	switch mode := cluster.text("dns_mode"); {
	case mode == "manual":
		return strings.FieldsFunc(cluster.text("manual_dns_server"), func(c rune) bool { return c == ',' || c == ' ' })
	case r.observed.Running.ClusterDNS != "":
		return []string{r.observed.Running.ClusterDNS}
	case mode == "none" || cluster.kubeadmInstallsDNS():
		// kubeadm would choose the tenth. It is spelled out, so that the wanted files are the same before and after it has run.
		return strings.Fields(serviceAddress(cluster.text("kube_service_subnets"), 10))
	}
	return []string{cluster.text("skydns_server")}
}

func (r reader) dns(k *spec.Kubernetes) *spec.DNS {
	if !r.installsDNS() {
		if r.text("dns_mode") != "none" && !r.observed.Running.IsForeign {
			k.Kept = append(k.Kept, spec.Difference{
				Host: r.host, Variables: []string{"upstream_dns_servers", "coredns_external_zones", "dns_etchosts", "dns_min_replicas"},
				What: "CoreDNS", Why: "etcdspray does not install this cluster's DNS",
			})
		}
		return nil
	}
	running := r.observed.Running.ClusterDNS
	// Kubespray's kubelets name its nodelocaldns, which stands in front of CoreDNS.
	if address, _ := netip.ParseAddr(running); address.IsLinkLocalUnicast() {
		running = ""
	}
	d := &spec.DNS{
		Address:        cmp.Or(running, r.text("skydns_server")),
		ServiceName:    r.text("coredns_svc_name"),
		Image:          r.imageOf("coredns"),
		Domain:         cmp.Or(r.observed.Running.DNSDomain, k.DNSDomain),
		Variables:      r.valuesOf(dnsVariables()),
		Replicas:       cmp.Or(r.number("dns_min_replicas"), min(2, len(r.nodes))),
		Upstream:       r.list("upstream_dns_servers"),
		ReverseLookups: r.boolean("enable_coredns_reverse_dns_lookups"),
		Hosts:          r.text("dns_etchosts"),
		CPURequests:    r.text("dns_cpu_requests"),
		MemoryRequests: r.text("dns_memory_requests"),
		MemoryLimit:    r.text("dns_memory_limit"),
	}
	for _, z := range read[[]zoneRecord](r, "coredns_external_zones") {
		cache := *cmp.Or(z.Cache, new(5))
		d.Zones = append(d.Zones, spec.DNSZone{Zones: z.Zones, Nameservers: z.Nameservers, Rewrite: z.Rewrite, Cache: cache})
	}
	d.Variables["skydns_server"] = d.Address
	d.Variables["dns_min_replicas"] = strconv.Itoa(d.Replicas)
	if d.Address != r.text("skydns_server") {
		r.keep(k, "the cluster's DNS address, which is "+d.Address, "skydns_server")
	}
	if address, err := netip.ParseAddr(r.text("skydns_server")); err == nil && !inSubnets(address, k.ServiceSubnets) {
		r.cannotCreate(k, "skydns_server", "skydns_server is outside the service subnet "+k.ServiceSubnets+"; pick an address within it")
	}
	return d
}

func inSubnets(address netip.Addr, subnets string) bool {
	return slices.ContainsFunc(strings.Split(subnets, ","), func(text string) bool {
		subnet, _ := netip.ParsePrefix(text)
		return subnet.Contains(address)
	})
}

// usualDNSAddress is the third of the first service subnet.
func (s scope) usualDNSAddress() (any, error) {
	subnets, err := s.firstText("kube_service_subnets")
	if address := serviceAddress(subnets, 3); address != "" {
		return address, nil
	}
	return nil, err
}

// serviceAddress counts into the first subnet. It gives "" if that is none.
func serviceAddress(subnets string, nth int) string {
	first, _, _ := strings.Cut(subnets, ",")
	subnet, err := netip.ParsePrefix(first)
	if err != nil {
		return ""
	}
	address := subnet.Masked().Addr()
	for range nth {
		address = address.Next()
	}
	return address.String()
}

// coreDNSFor is the release that Kubespray pairs with this Kubernetes, and for older ones that of kubeadm 1.32.
func coreDNSFor(kubernetes spec.Version) string {
	switch {
	case kubernetes.Minor <= 32:
		return "1.11.3"
	case kubernetes.Minor <= 34:
		return "1.12.1"
	case kubernetes.Minor == 35:
		return "1.12.4"
	}
	return "1.14.2"
}
