package preflight

import (
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// target is a port on a host that others must reach.
type target struct {
	// on is nil for the user's load balancer.
	on      *Host
	address string
	port    int
	isUDP   bool
	purpose string
	// isNew says that the program which will listen there does not exist yet.
	isNew bool
}

func (t target) portName() string {
	if t.isUDP {
		return fmt.Sprint("udp/", t.port)
	}
	return fmt.Sprint("tcp/", t.port)
}

// connection is one that the cluster will make.
type connection struct {
	from *Host
	target
	// member is set for one between peers.
	member *spec.Member
}

// connections grow in step with the workers: each reaches the control planes, and of the other nodes its two neighbours.
func connections(cluster *spec.Cluster, hosts []*Host) []connection {
	nodes := slices.DeleteFunc(slices.Clone(hosts), func(h *Host) bool { return !h.IsNode })
	servers := slices.DeleteFunc(slices.Clone(nodes), func(h *Host) bool { return !h.IsControlPlane })
	clients := servers
	if cluster.PKI.Workers {
		clients = nodes
	}
	var all []connection
	add := func(to target, member *spec.Member, from ...*Host) {
		for _, h := range from {
			if h != to.on && to.address != "" {
				all = append(all, connection{h, to, member})
			}
		}
	}
	members := slices.DeleteFunc(slices.Clone(hosts), func(h *Host) bool { return h.Members == nil })
	for _, h := range members {
		for _, m := range h.Members {
			add(urlTarget(h, m.PeerURLs, m.Service.Name+"'s peers"), m, members...)
			add(urlTarget(h, m.ClientURLs, m.Service.Name+"'s clients"), nil, clients...)
		}
	}
	for _, h := range servers {
		add(target{h, h.Want.Node.APIAddress, h.Want.Node.APIPort, false, "the API", h.JoinsCluster}, nil, nodes...)
	}
	for i, h := range nodes {
		if len(h.Want.Node.IPs) == 0 {
			continue
		}
		to := target{on: h, address: h.Want.Node.IPs[0], isNew: h.JoinsCluster}
		if i := slices.IndexFunc(h.Ports, func(p spec.Port) bool { return p.Owner == "the kubelet" }); i >= 0 {
			to.port, to.purpose = h.Ports[i].Number, "the kubelet"
			add(to, nil, servers...)
		}
		neighbours := slices.Compact([]*Host{nodes[(i+1)%len(nodes)], nodes[(i+len(nodes)-1)%len(nodes)]})
		for _, to := range podNetworkTargets(cluster.Kubernetes.Network, to) {
			add(to, nil, neighbours...)
		}
	}
	if len(nodes) > 0 {
		address, port, _ := net.SplitHostPort(cluster.Kubernetes.LoadBalancer)
		number, _ := strconv.Atoi(port)
		add(target{address: address, port: number, purpose: "loadbalancer_apiserver"}, nil, nodes...)
	}
	return all
}

func urlTarget(h *Host, urls []string, purpose string) target {
	t := target{on: h, purpose: purpose, isNew: h.GetsMember}
	if len(urls) > 0 {
		if u, err := url.Parse(urls[0]); err == nil {
			t.address = u.Hostname()
			t.port, _ = strconv.Atoi(u.Port())
		}
	}
	return t
}

func podNetworkTargets(n *spec.Network, on target) []target {
	var all []target
	add := func(port int, isUDP bool) {
		on.port, on.isUDP, on.purpose = port, isUDP, "the pod network"
		all = append(all, on)
	}
	switch {
	case n == nil:
	case n.Plugin == spec.Flannel && n.Flannel.Backend == "vxlan":
		add(n.Flannel.Port, true)
	case n.Plugin == spec.Flannel && n.Flannel.Backend == "wireguard":
		add(51820, true)
	case n.Plugin == spec.Calico:
		if n.Calico.Backend == "bird" {
			add(179, false)
		}
		if n.Calico.IPv4.VXLAN != "Never" {
			add(4789, true)
		}
	}
	return all
}
