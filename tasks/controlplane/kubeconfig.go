package controlplane

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/templates"
)

// Kubeconfig is the administrator's. Where the hosts' own name 127.0.0.1, it has a context for each control plane instead,
// and the current one is that of a ready API server.
func (s *State) Kubeconfig() ([]byte, error) {
	var endpoints []endpoint
	var from *server
	for _, server := range s.established() {
		if server.host.Exists(server.host.Paths.AdminConfig()) && (from == nil || server.ready && !from.ready) {
			from = server
		}
		endpoints = append(endpoints, server.endpoint())
	}
	if from == nil {
		return nil, errors.New("no reachable control plane has an admin.conf; `etcdspray apply` creates one")
	}
	content := from.host.Files[from.host.Paths.AdminConfig()]
	if _, localPort := templates.CreatedWith(from.config); localPort == 0 {
		return content, nil
	}
	return withContexts(content, from.endpoint(), endpoints)
}

// endpoint is where others reach one control plane.
type endpoint struct{ host, address string }

func (s *server) endpoint() endpoint {
	return endpoint{s.host.Name, cmp.Or(s.accessEndpoint, s.advertised())}
}

// WithAccessEndpoints gives a state whose kubeconfig has the addresses by which the inventory says to reach the hosts.
func (s *State) WithAccessEndpoints(want *spec.Cluster) *State {
	next := s.clone()
	for _, server := range next.servers {
		server.accessEndpoint = want.Hosts[server.host.Name].Node.AccessEndpoint
	}
	return next
}

type kubeconfig struct {
	APIVersion     string `yaml:"apiVersion"`
	Kind           string
	CurrentContext string `yaml:"current-context"`
	Clusters       []kubeconfigEntry
	Contexts       []kubeconfigEntry
	Users          []kubeconfigEntry
}

type kubeconfigEntry struct {
	Name                   string
	Cluster, Context, User map[string]string `yaml:",omitempty"`
}

func withContexts(content []byte, current endpoint, all []endpoint) ([]byte, error) {
	var config kubeconfig
	if err := yaml.Unmarshal(content, &config); err != nil || len(config.Clusters) != 1 || len(config.Users) != 1 {
		return nil, fmt.Errorf("admin.conf on %s is not as kubeadm wrote it; `kubeadm init phase kubeconfig admin` makes a new one",
			current.host)
	}
	cluster, user := config.Clusters[0], config.Users[0].Name
	config.Clusters, config.Contexts = nil, nil
	add := func(name, address string) {
		fields := maps.Clone(cluster.Cluster)
		fields["server"] = "https://" + address
		config.Clusters = append(config.Clusters, kubeconfigEntry{Name: name, Cluster: fields})
		config.Contexts = append(config.Contexts,
			kubeconfigEntry{Name: user + "@" + name, Context: map[string]string{"cluster": name, "user": user}})
	}
	add(cluster.Name, current.address)
	for _, e := range all {
		add(cluster.Name+"-"+e.host, e.address)
	}
	config.CurrentContext = config.Contexts[0].Name
	var document yaml.Node
	if err := document.Encode(config); err != nil {
		return nil, err
	}
	return yamltree.Encode(&document)
}

// IsCopy reports whether a kubeconfig still logs in to this cluster, and starts from an API server that is ready.
func (s *State) IsCopy(content []byte) bool {
	fresh, err := s.Kubeconfig()
	if err != nil {
		return false
	}
	wantedCA, _ := kubeapi.ParseKubeconfig(fresh)
	ca, admin := kubeapi.ParseKubeconfig(content)
	if !bytes.Equal(ca, wantedCA) || pki.Check(admin.Stored(), pki.Certificates(ca), nil) != nil {
		return false
	}
	have, wanted := serversIn(content), serversIn(fresh)
	if len(wanted) == 1 {
		return true
	}
	isCurrent := func(s *server) bool { return s.ready && have[0] == "https://"+s.endpoint().address }
	isMissing := func(server string) bool { return !slices.Contains(have, server) }
	return len(have) > 0 && !slices.ContainsFunc(wanted, isMissing) && slices.ContainsFunc(s.established(), isCurrent)
}

func serversIn(content []byte) []string {
	var config kubeconfig
	_ = yaml.Unmarshal(content, &config)
	servers := make([]string, len(config.Clusters))
	for i, c := range config.Clusters {
		servers[i] = c.Cluster["server"]
	}
	return servers
}
