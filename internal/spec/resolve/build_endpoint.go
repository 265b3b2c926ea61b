package resolve

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// readLoadBalancer returns the address and the name of the user's own.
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
	if vip := r.text("kube_vip_address"); r.usesKubeVIP() && vip != "" && (vip == balancer["address"] || vip == name) {
		r.cannotCreate(k, "loadbalancer_apiserver",
			"only kube-vip would serve "+k.LoadBalancer+", and etcdspray does not install kube-vip; "+
				"put a load balancer of your own at that address and turn kube_vip_enabled off, or take loadbalancer_apiserver out")
	}
	return []string{balancer["address"], name}
}

// usesKubeVIP reads a variable that the table does not have, since it is not applied.
func (r reader) usesKubeVIP() bool {
	text, _ := r.firstText("kube_vip_enabled")
	on, _ := parseBoolean(text)
	return on == true
}

// localPort lets a cluster that exists keep its way to the API, unless it has no load balancer and the inventory asks for one.
// It is zero without a local load balancer.
func (r reader) localPort() int {
	running := r.observed.Running
	movesToIt := running.LocalLoadBalancerPort == 0 && !running.IsForeign && r.isSet("loadbalancer_apiserver_localhost")
	if running.HasControlPlane && !movesToIt {
		return running.LocalLoadBalancerPort
	}
	return r.askedLocalPort()
}

func (r reader) askedLocalPort() int {
	if r.textMap("loadbalancer_apiserver") != nil || !r.boolean("loadbalancer_apiserver_localhost") {
		return 0
	}
	return r.number("loadbalancer_apiserver_port")
}

func (r reader) localLoadBalancer(k *spec.Kubernetes) *spec.LocalLoadBalancer {
	if r.localPort() != r.askedLocalPort() && !r.observed.Running.IsForeign {
		r.keep(k, "the nodes' way to the API servers", "loadbalancer_apiserver_localhost", "loadbalancer_apiserver_port")
	}
	if r.localPort() == 0 {
		return nil
	}
	l := &spec.LocalLoadBalancer{
		Type:             r.text("loadbalancer_apiserver_type"),
		PodName:          r.text("loadbalancer_apiserver_pod_name"),
		ConfigDir:        r.text("nginx_config_dir"),
		Port:             r.localPort(),
		HealthPort:       r.number("loadbalancer_apiserver_healthcheck_port"),
		IPv6:             r.boolean("ipv6_stack"),
		KeepaliveTimeout: r.text("loadbalancer_apiserver_keepalive_timeout"),
		CPURequests:      r.text("loadbalancer_apiserver_cpu_requests"),
		MemoryRequests:   r.text("loadbalancer_apiserver_memory_requests"),
	}
	if l.Type == "haproxy" {
		l.ConfigDir = r.text("haproxy_config_dir")
	}
	for _, h := range k.ControlPlane {
		if h.Node.AccessEndpoint == "" {
			l.Unknown = append(l.Unknown, h.Name)
		} else {
			l.Servers = append(l.Servers, h.Node.AccessEndpoint)
		}
	}
	slices.Sort(l.Servers)
	return l
}

// loadBalancerImage is zero for a control plane whose own API server is where the load balancer would be.
func (r reader) loadBalancerImage() spec.Image {
	cluster := r.firstControlPlane()
	if cluster.localPort() == 0 {
		return spec.Image{}
	}
	bind := cluster.text("kube_apiserver_bind_address")
	isOnLoopback := spec.IsWildcard(bind) || bind == spec.Loopback
	if slices.Contains(r.roles.ControlPlane, r.host) && isOnLoopback && r.number("kube_apiserver_port") == cluster.localPort() {
		return spec.Image{}
	}
	if cluster.text("loadbalancer_apiserver_type") == "haproxy" {
		return r.imageOf("haproxy")
	}
	return r.imageOf("nginx")
}
