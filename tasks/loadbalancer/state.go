// Package loadbalancer runs nginx or haproxy on the nodes, so that each reaches every API server through its own host.
package loadbalancer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// State is the nodes' way to the API servers.
type State struct {
	nodes []*node
}

// node is a host that is in the cluster, or may join it.
type node struct {
	*host.Host
	// unanswered is why the API does not answer at the local endpoint, though a server is ready.
	unanswered error
}

// restartMarker is there while the kubelet runs with an older kubeconfig than the one on disk.
var restartMarker = host.RestartMarker("kubelet")

// kubeconfigs are those in which kubeadm puts the address of another control plane.
func kubeconfigs(h *host.Host) []string {
	return []string{host.KubeletKubeconfig, h.Paths.AdminConfig(), path.Join(h.Paths.KubeConfig, "super-admin.conf")}
}

// kubesprayManifests are the names of Kubespray's own load balancers.
func kubesprayManifests(h *host.Host) []string {
	return []string{path.Join(h.Paths.KubeManifests, "nginx-proxy.yml"), path.Join(h.Paths.KubeManifests, "haproxy.yml")}
}

// Query asks any node how it reaches the API.
func Query(h *host.Host) host.Query {
	return host.Query{
		Probes: host.Scripts{"kubeconfig servers": script.KubeconfigServers(kubeconfigs(h)...)},
		Exist:  append(kubesprayManifests(h), restartMarker),
	}
}

// FileQuery asks a node for its load balancer, if it is to have one.
func FileQuery(want *spec.Cluster, h *host.Host) []host.Query {
	if !runsBalancer(want, h.Name) {
		return nil
	}
	files := host.Query{Files: []string{configFile(want.Kubernetes.LocalLoadBalancer)}, Dirs: []string{h.Paths.KubeManifests}}
	return []host.Query{host.PortQuery(), files}
}

// Observe makes sense of the nodes' answers to both queries, and tries each load balancer. api may be nil.
func Observe(ctx context.Context, want *spec.Cluster, hosts []*host.Host, api *kubeapi.Client, forks int) *State {
	s := &State{}
	for _, h := range hosts {
		if h.Reachable() && want.Kubernetes.HasNode(h.Name) {
			s.nodes = append(s.nodes, &node{Host: h})
		}
	}
	tasks.Each(forks, s.nodes, func(_ int, n *node) {
		if api != nil && len(n.Processes("kubelet")) > 0 && runsBalancer(want, n.Name) {
			n.unanswered = api.From(n.Host, want.Kubernetes.LocalLoadBalancer.Endpoint()).Answers(ctx)
		}
	})
	return s
}

// servers maps each of the node's kubeconfigs to the host and port in it.
func (n *node) servers() map[string]string {
	servers := map[string]string{}
	for line := range strings.Lines(n.Outputs["kubeconfig servers"]) {
		file, server, _ := strings.Cut(line, ":")
		servers[file] = kubeapi.ServerIn([]byte(server))
	}
	return servers
}

// KubesprayPort is that of the load balancers which Kubespray has given to the workers, and zero if any has none.
// Without workers, it takes kube-proxy's endpoint to tell.
func (s *State) KubesprayPort(want *spec.Cluster, kubeProxy string) (port int) {
	for _, n := range s.nodes {
		switch {
		case !n.HasJoined():
		case want.Kubernetes.IsControlPlane(n.Name):
			if n.Exists(host.KubesprayKubeletFlags) && want.Kubernetes.LoadBalancer == "" {
				port = cmp.Or(port, kubeapi.LoopbackPort(kubeProxy))
			}
		case !slices.ContainsFunc(kubesprayManifests(n.Host), n.Exists):
			return 0
		default:
			port = kubeapi.LoopbackPort(n.servers()[host.KubeletKubeconfig])
		}
	}
	return port
}

// runsBalancer is false for a control plane whose own API server has the port.
func runsBalancer(want *spec.Cluster, name string) bool {
	return want.Kubernetes.LocalLoadBalancer != nil && want.Hosts[name].Node.LoadBalancerImage != spec.Image{}
}

func configFile(balancer *spec.LocalLoadBalancer) string {
	return path.Join(balancer.ConfigDir, balancer.ConfigFile())
}

// manifests lists our load balancers on the node, by whatever name, and Kubespray's.
func (n *node) manifests() []string {
	var all []string
	for _, file := range slices.Sorted(maps.Keys(n.Files)) {
		isPod := path.Dir(file) == n.Paths.KubeManifests && templates.IsOurs(n.Files[file])
		isOurs := isPod && bytes.Contains(n.Files[file], []byte(templates.LoadBalancerLabel))
		if isOurs || slices.Contains(kubesprayManifests(n.Host), file) {
			all = append(all, file)
		}
	}
	return all
}

// files has the manifest last, since the kubelet acts on it at once.
func (n *node) files(want *spec.Cluster) []host.File {
	balancer := want.Kubernetes.LocalLoadBalancer
	config, manifest := templates.LoadBalancer(balancer, want.Hosts[n.Name].Node.LoadBalancerImage)
	return []host.File{
		{Path: configFile(balancer), Mode: 0o644, Content: config},
		{Path: n.Paths.Manifest(balancer.PodName), Mode: 0o600, Content: manifest},
	}
}

// isStale lets a node keep its list while the wanted one lacks a control plane, which the node's may well have.
func (n *node) isStale(want *spec.Cluster) bool {
	if !runsBalancer(want, n.Name) || want.Kubernetes.LocalLoadBalancer.Unknown != nil && n.manifests() != nil {
		return false
	}
	if config := n.Files[configFile(want.Kubernetes.LocalLoadBalancer)]; isKubesprays(config) && n.manifests() != nil {
		var servers []string
		for _, match := range serverLine.FindAllSubmatch(config, -1) {
			servers = append(servers, string(match[1]))
		}
		return !slices.Equal(slices.Sorted(slices.Values(servers)), want.Kubernetes.LocalLoadBalancer.Servers)
	}
	return len(n.Changed(n.files(want)...)) > 0 || len(n.manifests()) > 1
}

var serverLine = regexp.MustCompile(`(?m)^ *server (?:\S+ )?(\S+:\d+)`)

// isKubesprays knows its configurations by the names of their lists. One stays for as long as its list is right.
func isKubesprays(config []byte) bool {
	isNginx, isHAProxy := bytes.Contains(config, []byte("upstream kube_apiserver")), bytes.Contains(config, []byte("kube_api_backend"))
	return !templates.IsOurs(config) && (isNginx || isHAProxy)
}

// bypassing lists the kubeconfigs by which the kubelet, or kubectl on the host, depends on another control plane.
func (n *node) bypassing(want *spec.Cluster) []string {
	return n.kubeconfigsWhere(func(server string) bool {
		return kubeapi.LoopbackPort(server) != want.Kubernetes.LocalLoadBalancer.Port && server != want.Hosts[n.Name].Node.APIEndpoint()
	})
}

// kubeconfigsWhere also lists the kubelet's while that has yet to be restarted with it.
func (n *node) kubeconfigsWhere(matches func(server string) bool) []string {
	servers := n.servers()
	return slices.DeleteFunc(kubeconfigs(n.Host), func(file string) bool {
		return (servers[file] == "" || !matches(servers[file])) && (file != host.KubeletKubeconfig || !n.Exists(restartMarker))
	})
}

// Problems lists what is wrong on the nodes that have joined, for status.
func (s *State) Problems(want *spec.Cluster) []spec.Problem {
	var all []spec.Problem
	for _, n := range s.nodes {
		switch {
		case !n.HasJoined() || want.Kubernetes.LocalLoadBalancer == nil:
		case n.isStale(want) || len(n.bypassing(want)) > 0:
			all = append(all, spec.Problem{
				ID: "load-balancer-stale", Fix: "etcdspray apply",
				Message: n.Name + " does not reach the API servers through a local load balancer that lists them all",
			})
		case n.unanswered != nil:
			all = append(all, spec.Problem{ID: "load-balancer-down", Message: n.describeFault(), Fix: "see `crictl ps -a` on that host"})
		}
	}
	return all
}

func (n *node) describeFault() string {
	return fmt.Sprintf("%s: the API does not answer through the local load balancer: %v", n.Name, n.unanswered)
}
