package etcd

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

const (
	// firstStartPatience is for members without data; startPatience allows for loading a large database.
	firstStartPatience = 90 * time.Second
	startPatience      = 5 * time.Minute
)

// launch is one start of a member under one definition.
type launch struct {
	site       *site
	definition *definition
	endpoint   *endpoint
	patience   time.Duration
	crashed    tasks.Action
	// turn is shared by members with data that start together; see start.
	turn *sync.Mutex
}

// newLaunch plans all that must be on the host before the wanted member can start.
func (r *rollout) newLaunch(x *seat, start spec.Start) (*launch, error) {
	o := r.occupants[x]
	s, m := o.site, o.want
	if err := s.checkPorts(m); err != nil {
		return nil, err
	}
	if r.first("stage", s.host) {
		staging, err := s.runtime(m.Host.Type).stage(r.planner, m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", x.name, err)
		}
		r.setup = append(r.setup, staging...)
	}
	l := &launch{site: s, definition: r.define(s, m, start), patience: startPatience}
	l.endpoint = &endpoint{s.host, spec.LocalAddress(m.Settings), r.trust.futureConfig(s), lookTimeout}
	r.planned[x], r.live.endpoints[x.name] = l.definition, l.endpoint
	return l, nil
}

// checkPorts finds another program on a port that the member needs.
func (s *site) checkPorts(m *spec.Member) error {
	own := listenPorts(s.running)
	for _, port := range listenPorts(m.Settings) {
		if s.host.Listens(port) && !slices.Contains(own, port) {
			return fmt.Errorf("%s: port %d, which %s needs, is taken; `ss -ltnp` there shows by what", s.host.Name, port, s.service.Name)
		}
	}
	return nil
}

func listenPorts(settings etcdflag.Settings) []int {
	var ports []int
	for _, flag := range []string{"listen-client-urls", "listen-peer-urls", "listen-metrics-urls"} {
		for _, u := range settings.List(flag) {
			_, port := spec.Listener(etcdflag.Settings{flag: u}, flag)
			ports = append(ports, port)
		}
	}
	return ports
}

func (l *launch) runtime() runtime { return l.site.runtime(l.definition.kind) }

// clearing stops the member that a definition describes, and deletes the definition if it is of another type than this launch's.
func (l *launch) clearing(old *definition, whileStopped tasks.Action) tasks.Action {
	if old == nil {
		return nil
	}
	r := l.site.runtime(old.kind)
	if old.kind == l.definition.kind {
		return tasks.Sequence(r.stop, whileStopped)
	}
	return tasks.Sequence(r.stop, whileStopped, r.remove)
}

func (l *launch) start(ctx context.Context) error {
	// A member compares hashes with its peers before it answers them. Two that do so
	// at the same moment wait for each other until etcd's request timeout.
	if l.turn != nil {
		l.turn.Lock()
		defer l.turn.Unlock()
	}
	files := slices.DeleteFunc(slices.Clone(l.definition.files), func(f host.File) bool { return f.Content == nil })
	if err := l.site.host.Write(files...)(ctx); err != nil {
		return err
	}
	var err error
	if l.crashed, err = l.runtime().start(ctx, l.definition.version); err == nil && l.turn != nil {
		_ = tasks.Until(ctx, guardPatience, l.answersPeers)
	}
	return err
}

func (l *launch) answersPeers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, spec.URL(spec.Listener(l.definition.settings, "listen-peer-urls"))+"/version", nil)
	if err != nil {
		return tasks.Hopeless(err)
	}
	response, err := l.site.host.HTTP(l.endpoint.tls).Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// await waits until the member serves, or as a learner follows, and shows its log if it does not.
func (l *launch) await(ctx context.Context) error {
	checked := time.Now()
	err := tasks.Until(ctx, l.patience, func(ctx context.Context) error {
		err := l.serves(ctx)
		if err == nil || l.crashed == nil || time.Since(checked) < time.Second {
			return err
		}
		checked = time.Now()
		if crash := l.crashed(ctx); crash != nil {
			return tasks.Hopeless(crash)
		}
		return err
	})
	return l.site.host.WithLog(ctx, err, l.runtime().logScript())
}

func (l *launch) serves(ctx context.Context) error {
	s, err := l.endpoint.status(ctx)
	switch wanted := l.definition.version; {
	case err != nil:
		return fmt.Errorf("etcd does not answer (%w)", err)
	case !wanted.IsZero() && s.version != wanted:
		return tasks.Hopeless(fmt.Errorf("etcd %s runs, and not %s; check the image or the download", s.version, wanted))
	case s.IsLearner && s.Leader != 0:
		return nil
	}
	return s.unhealthy
}

// task starts the wanted member in the place of whatever the host defines now.
func (l *launch) task(name string, m *spec.Member) tasks.Task {
	s := l.site
	task := s.host.Task(name, l.clearing(s.defined, nil), s.host.Run(dataDirScript(m)+host.Sh("rm -f %s", s.restartMarker())), l.start)
	task.Diff, task.Verify = s.host.Diff(l.definition.files...), l.await
	return task
}

func dataDirScript(m *spec.Member) string {
	script := host.Sh("mkdir -p %[1]s; chmod 700 %[1]s\n", m.DataDir)
	if m.Host.Type == spec.TypeKubeadm {
		script += userScript(m.Host.Owner) + host.Sh("chown %s: %s\n", m.Host.Owner, m.DataDir)
	}
	return script
}

func userScript(name string) string {
	return host.Sh("id %[1]s >/dev/null 2>&1 || useradd --system --no-create-home --shell /sbin/nologin %[1]s\n", name)
}
