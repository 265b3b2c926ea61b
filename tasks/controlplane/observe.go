package controlplane

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Query asks a control plane host for what Observe needs beyond NodeQuery.
func Query(h *host.Host) []host.Query {
	q := host.Query{
		Files: slices.Concat([]string{h.Paths.KubeadmConfig(), h.Paths.AdminConfig()}, timerPaths(h.Paths)),
		Dirs:  []string{h.Paths.KubeManifests},
		Exist: []string{rewriteMarker, timerLink},
	}
	for _, name := range podNames {
		q.Files = append(q.Files, podOn(h, name).Manifest(), podOn(h, name).StoppedManifest())
		q.Exist = append(q.Exist, host.RestartMarker(name))
	}
	return []host.Query{host.ProcessQuery(host.APIServer), q, certificateQuery(h, h.Paths.KubeCerts)}
}

// NodeQuery asks any host whether kubeadm has been cut short there.
func NodeQuery() host.Query {
	return host.Query{Exist: []string{unfinishedMarker, kubeletRestartMarker}}
}

// FileQuery asks a control plane for the files that only the resolved inventory can name.
func FileQuery(want *spec.Cluster, h *host.Host) host.Query {
	return host.Query{Files: host.PathsOf(host.ConfigFiles(want.Kubernetes.Files...)), Dirs: []string{want.Hosts[h.Name].Node.PatchesDir}}
}

// Observe makes sense of the control plane hosts' answers to Query, and asks the API servers themselves.
func Observe(ctx context.Context, hosts []*host.Host) (*State, error) {
	s := &State{servers: make([]*server, len(hosts))}
	errs := make([]error, len(hosts))
	tasks.Each(0, hosts, func(i int, h *host.Host) {
		s.servers[i] = &server{host: h, pod: podOn(h, host.APIServer)}
		errs[i] = s.servers[i].observe(ctx)
	})
	s.readClusterConfig(ctx)
	return s, errors.Join(errs...)
}

func (s *server) observe(ctx context.Context) (err error) {
	var content []byte
	if content, s.stopped = s.pod.Definition(s.host.Files); content == nil {
		return nil
	}
	if s.manifest, err = parseManifest(content); err != nil {
		return fmt.Errorf("%s: %s: %w", s.host.Name, s.pod.Manifest(), err)
	}
	w := s.manifest.wiring()
	isKnown := func(file string) bool { return file == "" || s.host.Exists(file) }
	files := slices.DeleteFunc([]string{w.ca, w.client.Cert, w.client.Key}, isKnown)
	queries := []host.Query{{CertFiles: files}}
	if dir := s.certDir(); dir != s.host.Paths.KubeCerts {
		queries = append(queries, certificateQuery(s.host, dir))
	}
	if len(files) > 0 || len(queries) > 1 {
		err = s.host.Look(ctx, queries...)
	}
	s.config = s.host.Files[s.host.Paths.KubeadmConfig()]
	s.needsRestart = s.host.Exists(restartMarker) || s.runsOtherWiring()
	s.api = kubeapi.New(s.host, s.manifest.localAddress(), s.host.Files[s.host.Paths.AdminConfig()])
	s.unready = errors.New("it does not run")
	if s.isRunning() {
		s.unready = s.api.Ready(ctx)
	}
	s.ready = s.unready == nil
	return err
}

func (s *server) certDir() string { return path.Dir(s.manifest.flag("tls-cert-file")) }

// runsOtherWiring finds a process that does not have its manifest's flags, as when the kubelet has stopped or runs another file.
func (s *server) runsOtherWiring() bool {
	return slices.ContainsFunc(s.host.Processes(host.APIServer), s.manifest.wiring().differsFrom)
}

// readClusterConfig tries a server that is not ready too, briefly: after a pause of etcd, it serves well before it says so.
func (s *State) readClusterConfig(ctx context.Context) {
	api := s.readyAPI()
	if i := slices.IndexFunc(s.established(), (*server).isRunning); api == nil && i >= 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, kubeapi.LookTimeout/2)
		defer cancel()
		api = s.established()[i].api
	}
	if api == nil {
		return
	}
	configMap, err := kubeapi.Get[kubeapi.ConfigMap](ctx, api, configMapPath)
	if err == nil {
		s.clusterConfig = []byte(configMap.Data[clusterConfigKey])
	} else if s.readyAPI() != nil {
		s.configMapErr = err
	}
}
