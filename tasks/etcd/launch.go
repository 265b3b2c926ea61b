package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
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
	// Both count from the last time that the database grew.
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
	// before runs while the member is stopped, and reached once it listens for its peers. Either may be nil.
	before, reached tasks.Action
	// kubelet is zero unless the start takes a change to the kubelet.
	kubelet tasks.Task
	// wanted tells a definition that we made from one that we found, whose process is not ours to judge.
	wanted bool
}

// newLaunch plans all that must be on the host before the wanted member can start.
func (r *rollout) newLaunch(x *seat, start spec.Start) (*launch, error) {
	o := r.occupants[x]
	s, m := o.site, o.want
	if err := cmp.Or(r.checkPorts(s, m), s.checkUnused(m.DataDir)); err != nil {
		return nil, err
	}
	if r.first("stage", s.host) {
		staging, err := s.runtime(m.Host.Type).stage(r.planner, m)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", x.name, err)
		}
		r.setup = append(r.setup, staging...)
	}
	l := &launch{site: s, definition: r.define(s, m, start), patience: startPatience, wanted: true}
	if err := l.definition.checkOverrides(m); err != nil {
		return nil, err
	}
	r.noteLosses(s, l.definition)
	if r.hasStaleKubelet(s, m) && r.first("kubelet", s.host) {
		l.kubelet = *r.StaleKubelet(s.host)
		l.before = l.kubelet.Do
	}
	l.endpoint = &endpoint{s.host, spec.LocalAddress(m.Settings), r.trust.futureCredentials(s), lookTimeout}
	r.planned[x], r.live.endpoints[x.name] = l.definition, l.endpoint
	return l, nil
}

// checkPorts finds another program on a port that the member needs.
func (r *rollout) checkPorts(s *site, m *spec.Member) error {
	own := listenPorts(s.running)
	// The main cluster goes first, so a port that its member gives up is free by then.
	if main := r.want.Main().Member(s.host.Name); r.service != spec.MainService && main != nil {
		kept := listenPorts(main.Settings)
		given := listenPorts(r.state.main().site(s.host.Name).running)
		own = append(own, slices.DeleteFunc(given, func(port int) bool { return slices.Contains(kept, port) })...)
	}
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
	if err := tasks.Sequence(l.before, l.site.host.Write(files...))(ctx); err != nil {
		return err
	}
	var err error
	if l.crashed, err = l.runtime().start(ctx, l.definition.version); err == nil && l.turn != nil {
		_ = tasks.Until(ctx, guardPatience, l.answersPeers)
	}
	return err
}

func (l *launch) answersPeers(ctx context.Context) error {
	return l.endpoint.handshake(ctx, l.site.host, spec.URL(spec.Listener(l.definition.settings, "listen-peer-urls")), false)
}

// await waits until the member serves, or as a learner follows, and shows its log if it does not.
func (l *launch) await(ctx context.Context) error {
	if l.reached != nil {
		if err := tasks.Sequence(l.until(l.answersPeers), l.reached)(ctx); err != nil {
			return err
		}
	}
	return tasks.Sequence(l.until(l.serves), l.checkProcess)(ctx)
}

func (l *launch) until(condition tasks.Action) tasks.Action {
	return func(ctx context.Context) error {
		checked := time.Now()
		unlessCrashed := func(ctx context.Context) error {
			err := condition(ctx)
			if err == nil || l.crashed == nil || time.Since(checked) < time.Second {
				return err
			}
			checked = time.Now()
			return cmp.Or(tasks.Hopeless(l.crashed(ctx)), err)
		}
		err := tasks.WhileProgressing(ctx, l.patience, l.site.databaseGrowth(l.definition.settings["data-dir"]), func(ctx context.Context) error {
			return tasks.Until(ctx, tasks.Forever, unlessCrashed)
		})
		err = l.site.host.WithLog(ctx, err, l.runtime().logScript())
		if err != nil && damage.MatchString(err.Error()) {
			return fmt.Errorf("%w\nits data is damaged; `%s` makes it a fresh member", err, fixReplace(l.site.host.Name))
		}
		return err
	}
}

// checkProcess proves the settings in the process itself. Much on a host can come between a file and a process.
func (l *launch) checkProcess(ctx context.Context) error {
	if !l.wanted {
		return nil
	}
	processes, err := l.site.host.CurrentProcesses(ctx, "etcd")
	if err != nil {
		return err
	}
	wanted := l.definition.settings
	started := site{defined: l.definition, dataDir: path.Clean(wanted["data-dir"])}
	i := slices.IndexFunc(processes, started.owns)
	if i < 0 {
		return errors.New("etcd answers, but no process has the member's data directory")
	}
	running := settingsOf(processes[i])
	if names := etcdflag.Differences(running, wanted, l.definition.version.Minor); names != nil {
		return fmt.Errorf("etcd runs with %s %q, and its files say %q; look for what else sets it, such as systemd's DefaultEnvironment",
			names[0], running[names[0]], wanted[names[0]])
	}
	return nil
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
	prepare := s.host.Run(s.dataDirScript(m) + host.Sh("rm -f %s", s.restartMarker()))
	task := s.host.Task(name, l.clearing(s.defined, nil), s.dropDataCheck(), prepare, l.start)
	task.Diff, task.Verify = s.host.Diff(l.definition.files...), l.await
	return task
}
