package resolve

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// listener is a TCP port that a program opens on a host.
type listener struct {
	owner string
	// address is empty for the host's own while only the host can tell it.
	address, port string
	// variables are those that may have chosen the port, and from is the one that did, if that is known.
	variables []string
	from      origin
	// reuse marks a listener that can share its port with another such.
	reuse, isEtcd bool
}

func (l listener) String() string {
	text := l.owner
	if l.address != "" {
		text += " on " + l.address
	}
	if l.from.variable != "" {
		text += " (" + l.from.String() + ")"
	}
	return text
}

// collides takes either wildcard for both IP families, as a Go program's listener does.
func (l listener) collides(other listener) bool {
	if l.port != other.port || l.owner == other.owner && (l.address == other.address || l.reuse) {
		return false
	}
	return l.address == other.address || spec.IsWildcard(l.address) || spec.IsWildcard(other.address)
}

func bindAddress(host string) string {
	if host == "localhost" {
		return spec.Loopback
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.Unmap().String()
	}
	return host
}

// Ports lists the TCP ports that the cluster opens on a host.
func (s *Source) Ports(c *spec.Cluster, host string) []spec.Port {
	var ports []spec.Port
	for _, l := range s.reader(host, &results{}).listeners(c) {
		number, _ := strconv.Atoi(l.port)
		ports = append(ports, spec.Port{Owner: l.owner, Number: number, IsEtcd: l.isEtcd})
	}
	return slices.Compact(ports)
}

func (r reader) listeners(c *spec.Cluster) []listener {
	var all []listener
	for _, etcd := range c.Etcd {
		if m := etcd.Member(r.host); m != nil {
			all = append(all, r.etcdListeners(m)...)
		}
	}
	return append(all, r.kubernetesListeners(c)...)
}

// checkListeners finds the ports of a host that are asked for twice.
func (r reader) checkListeners(c *spec.Cluster) {
	all := r.listeners(c)
	reported := map[[3]string]bool{}
	for i, a := range all {
		for _, b := range all[i+1:] {
			pair := [3]string{a.owner, b.owner, a.port}
			if a.collides(b) && !reported[pair] {
				reported[pair] = true
				r.reportCollision(a, b)
			}
		}
	}
}

func (r reader) reportCollision(a, b listener) {
	rule := "port-conflict"
	if a.isEtcd && b.isEtcd && (a.from.variable == "etcd_metrics_port" || b.from.variable == "etcd_metrics_port") {
		rule = "metrics-port-taken"
	}
	// Hosts that differ only in their own address then share one finding.
	for _, l := range []*listener{&a, &b} {
		if !spec.IsWildcard(l.address) && l.address != spec.Loopback {
			l.address = ""
		}
	}
	message := fmt.Sprintf("port %s is needed both by %s and by %s; give one of them another port", a.port, a, b)
	names := spec.Unique([]string{a.from.variable, b.from.variable}, a.variables, b.variables)
	r.reportAtFirstSet(rule, message, names...)
}

func (r reader) etcdListeners(m *spec.Member) []listener {
	if _, err := r.get(extraVars); err != nil {
		return nil // It may move any of them.
	}
	var all []listener
	origins := r.origins(m)
	for _, flag := range etcdflag.Listeners() {
		role := strings.TrimSuffix(strings.TrimPrefix(flag, "listen-"), "-urls")
		l := listener{
			owner: "the " + role + " listener of " + m.Service.Name, from: origins[flag], isEtcd: true,
			reuse: strings.EqualFold(m.Settings["socket-reuse-port"], "true"),
		}
		if role == "client" || role == "peer" {
			l.variables = []string{m.Service.Variable("additional_" + role + "_urls")}
		}
		if m.Service == spec.EventsService {
			l.variables = append(l.variables, "etcd_events_cluster_enabled")
		}
		for _, text := range m.Settings.List(flag) {
			if u, err := url.Parse(strings.TrimSpace(text)); err == nil && strings.HasPrefix(u.Scheme, "http") {
				l.address, l.port = bindAddress(u.Hostname()), u.Port()
				all = append(all, l)
			}
		}
	}
	return slices.DeleteFunc(all, listener.isOff)
}

func (l listener) isOff() bool { return l.port == "" || l.port == "0" }

func (r reader) kubernetesListeners(c *spec.Cluster) []listener {
	n := c.Hosts[r.host].Node
	k := c.Kubernetes
	if n == nil {
		return nil
	}
	if k == nil || !r.inKubernetes() {
		// A kubelet that only runs etcd's pod has no server, and takes no custom flags.
		healthCheck := kubeletListeners(spec.Kubelet{Extra: n.Kubelet.Extra})[:1]
		return slices.DeleteFunc(healthCheck, listener.isOff)
	}
	all := kubeletListeners(spec.Kubelet{Extra: k.ControlPlane[0].Node.Kubelet.Extra, Flags: n.Kubelet.Flags})
	if k.HasKubeProxy() {
		all = append(all,
			listener{owner: "the health check of kube-proxy", address: "0.0.0.0", port: "10256"},
			listener{owner: "the metrics of kube-proxy", address: spec.Loopback, port: "10249"})
	}
	if slices.Contains(r.roles.ControlPlane, r.host) {
		api := listener{owner: "the API server", port: fmt.Sprint(n.APIPort)}
		if r.isSet("kube_apiserver_port") {
			api.from.variable = "kube_apiserver_port"
		}
		controller := listener{owner: "the controller manager", address: spec.Loopback, port: "10257"}
		scheduler := listener{owner: "the scheduler", address: spec.Loopback, port: "10259"}
		all = append(all,
			api.with("kube_kubeadm_apiserver_extra_args", k.APIServer.Flags.Flags()),
			controller.with("kube_kubeadm_controller_extra_args", k.ControllerManager.Flags.Flags()),
			scheduler.with("kube_kubeadm_scheduler_extra_args", k.Scheduler.Flags.Flags()))
	}
	return slices.DeleteFunc(all, listener.isOff)
}

// with applies the flags of a control plane component.
func (l listener) with(variable string, args map[string]string) listener {
	l.address = bindAddress(cmp.Or(args["bind-address"], l.address))
	if port, moved := args["secure-port"]; moved {
		l.port = port
		l.from = origin{variable, "secure-port"}
	}
	return l
}

// kubeletListeners begins with the health check.
func kubeletListeners(k spec.Kubelet) []listener {
	setting := func(field, flag, fallback string) (string, origin) {
		for _, f := range slices.Backward(k.Flags) {
			if f.Name == flag {
				return f.Value, origin{"kubelet_custom_flags", "--" + flag}
			}
		}
		if value, ok := k.Extra.Get(field); ok {
			return fmt.Sprint(value), origin{"kubelet_config_extra_args", field}
		}
		return fallback, origin{}
	}
	listen := func(owner, address, field, flag, fallback string) listener {
		port, from := setting(field, flag, fallback)
		return listener{owner: owner, address: bindAddress(address), port: port, from: from}
	}
	address, _ := setting("address", "address", "0.0.0.0")
	healthAddress, _ := setting("healthzBindAddress", "healthz-bind-address", spec.Loopback)
	return []listener{
		listen("the health check of the kubelet", healthAddress, "healthzPort", "healthz-port", "10248"),
		listen("the kubelet", address, "port", "port", "10250"),
		listen("the read-only server of the kubelet", address, "readOnlyPort", "read-only-port", "0"),
	}
}
