// Package controlplane observes the API servers, keeps them wired to etcd, and founds and grows a control plane with kubeadm.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/node"
	"github.com/etcdspray/etcdspray/templates"
)

const (
	apiServer = "kube-apiserver"
	// unfinishedMarker is there from kubeadm's first change to a host until its last.
	unfinishedMarker = spec.StateDir + "/kubeadm.unfinished"
)

// State is the control plane as the hosts have it.
type State struct {
	servers []*server
	// clusterConfig is the ClusterConfiguration in the kubeadm-config ConfigMap. It is nil if no API server told.
	clusterConfig []byte
	// configMapErr is why a ready API server did not tell.
	configMapErr error
}

// server is a control plane host, which may have no API server yet.
type server struct {
	host *host.Host
	pod  host.Pod
	// manifest is nil if there is none.
	manifest      *manifest
	parked, ready bool
	api           *apiClient
	// unready is why a running API server is not ready.
	unready error
}

func (s *server) unfinished() bool  { return s.host.Exists(unfinishedMarker) }
func (s *server) established() bool { return s.manifest != nil && !s.unfinished() }

// hasLostManifest finds an API server that someone has stopped by moving its manifest away.
func (s *server) hasLostManifest() bool {
	return s.manifest == nil && !s.unfinished() && s.host.Exists(s.host.Paths.AdminConfig())
}

// Query asks a control plane host for what Observe needs beyond NodeQuery.
func Query(h *host.Host) []host.Query {
	pod := host.Pod{Host: h, Name: apiServer}
	return []host.Query{host.ProcessQuery(apiServer), {
		Files: []string{pod.Manifest(), pod.Parked(), h.Paths.KubeadmConfig(), h.Paths.AdminConfig()},
		Dirs:  []string{h.Paths.KubeManifests},
		Exist: []string{host.RestartMarker(apiServer)},
	}, certificateQuery(h, h.Paths.KubeCerts)}
}

// NodeQuery asks any host whether kubeadm has been cut short there, and how its kubelet runs.
func NodeQuery() host.Query {
	q := host.ProcessQuery("kubelet")
	q.Exist, q.Files = []string{unfinishedMarker}, kubeletConfigs
	return q
}

// Observe makes sense of the control plane hosts' answers to Query, and asks the API servers themselves.
func Observe(ctx context.Context, hosts []*host.Host) (*State, error) {
	s := &State{servers: make([]*server, len(hosts))}
	errs := make([]error, len(hosts))
	tasks.Each(0, hosts, func(i int, h *host.Host) {
		s.servers[i] = &server{host: h, pod: host.Pod{Host: h, Name: apiServer, Program: apiServer}}
		errs[i] = s.servers[i].observe(ctx)
	})
	s.readClusterConfig(ctx)
	return s, errors.Join(errs...)
}

func (s *server) observe(ctx context.Context) (err error) {
	var content []byte
	if content, s.parked = s.pod.Definition(s.host.Files); content == nil {
		return nil
	}
	if s.manifest, err = parseManifest(content); err != nil {
		return fmt.Errorf("%s: %s: %w", s.host.Name, s.pod.Manifest(), err)
	}
	w := s.manifest.wiring()
	files := slices.DeleteFunc([]string{w.ca, w.client.Cert, w.client.Key}, func(file string) bool { return file == "" || s.host.Exists(file) })
	queries := []host.Query{{CertFiles: files}}
	dir := path.Dir(s.manifest.flag("tls-cert-file"))
	if dir != s.host.Paths.KubeCerts {
		queries = append(queries, certificateQuery(s.host, dir))
	}
	if len(files) > 0 || len(queries) > 1 {
		err = s.host.Look(ctx, queries...)
	}
	s.api, s.unready = newAPIClient(s.host, s.manifest), errors.New("it does not run")
	if s.isRunning() {
		s.unready = s.api.ready(ctx)
	}
	s.ready = s.unready == nil
	return err
}

// runsOtherWiring finds a process that does not have its manifest's flags, as when the kubelet has stopped or runs another file.
func (s *server) runsOtherWiring() bool {
	return slices.ContainsFunc(s.host.Processes(apiServer), func(p host.Process) bool { return !wiringIn(p.Flag).equal(s.manifest.wiring()) })
}

// readClusterConfig tries a server that is not ready too, briefly: after a pause of etcd, it serves well before it says so.
func (s *State) readClusterConfig(ctx context.Context) {
	api := s.readyAPI()
	if i := slices.IndexFunc(s.established(), (*server).isRunning); api == nil && i >= 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lookTimeout/2)
		defer cancel()
		api = s.established()[i].api
	}
	if api == nil {
		return
	}
	configMap, err := api.configMap(ctx)
	if err == nil {
		s.clusterConfig = configMap.clusterConfig()
	} else if s.readyAPI() != nil {
		s.configMapErr = err
	}
}

func (s *server) isRunning() bool { return len(s.host.Processes(apiServer)) > 0 }

// anyRunsNow asks the hosts anew, since they may have been observed between one API server's exit and the next one's start.
func (s *State) anyRunsNow(ctx context.Context) bool {
	return slices.ContainsFunc(s.established(), func(s *server) bool {
		running, _ := s.pod.Running(ctx)
		return len(running) > 0
	})
}

func (s *State) readyAPI() *apiClient {
	if i := slices.IndexFunc(s.servers, func(s *server) bool { return s.ready }); i >= 0 {
		return s.servers[i].api
	}
	return nil
}

func (s *State) established() []*server {
	return slices.DeleteFunc(slices.Clone(s.servers), func(s *server) bool { return !s.established() })
}

// Exists reports whether any host has an API server.
func (s *State) Exists() bool { return len(s.established()) > 0 }

// IsForeign reports whether another tool built the control plane. Then only its wiring is ours to change.
func (s *State) IsForeign() bool {
	return s.Exists() && !slices.ContainsFunc(s.established(), func(s *server) bool {
		return templates.IsOurs(s.host.Files[s.host.Paths.KubeadmConfig()])
	})
}

// Describe adds the control plane's version and certificate directory, for the inventory's defaults to follow.
func (s *State) Describe(running *spec.Running) {
	for _, server := range s.servers {
		if running.Kubernetes.IsZero() {
			running.Kubernetes = node.KubeadmVersion(server.host)
		}
	}
	for _, server := range s.established() {
		running.Kubernetes, _ = spec.ParseVersion(artifact.ParseImage(server.manifest.image).Tag)
		if ca := server.manifest.flag("client-ca-file"); ca != "" {
			running.KubeCerts = path.Dir(ca)
		}
	}
}

// Wired gives, by host, the etcd URLs that the API servers use.
func (s *State) Wired() map[string][]string {
	wired := map[string][]string{}
	for _, server := range s.established() {
		w := server.manifest.wiring()
		wired[server.host.Name] = slices.Concat(w.servers, w.events())
	}
	return wired
}

// Nodes lists the names of the nodes that the cluster has.
func (s *State) Nodes(ctx context.Context) ([]string, error) {
	api := s.readyAPI()
	if api == nil {
		return nil, errors.New("no API server is ready")
	}
	return api.nodes(ctx)
}

// Kubeconfig is the administrator's.
func (s *State) Kubeconfig() ([]byte, error) {
	for _, server := range s.established() {
		if content := server.host.Files[server.host.Paths.AdminConfig()]; content != nil {
			return content, nil
		}
	}
	return nil, errors.New("no control plane in reach has an admin.conf; `etcdspray apply` founds one")
}
