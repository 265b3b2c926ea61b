package instance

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
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
)

// FirstStartTimeout is for a member without data. Like client.StartTimeout, it counts from the last time that the database grew.
const FirstStartTimeout = 90 * time.Second

// Start is one start of a member under one definition.
type Start struct {
	On         *State
	Definition *Definition
	Endpoint   *client.Endpoint
	Timeout    time.Duration
	// Wanted tells a definition that we made from one that we found, whose process is not ours to judge.
	Wanted bool
	// Turn is shared by members with data that start together; see Run.
	Turn *sync.Mutex
	// Before runs while the member is stopped, and CheckPeers once it listens for its peers. Either may be nil.
	Before, CheckPeers tasks.Action
	// Kubelet is zero unless the start takes a change to the kubelet.
	Kubelet KubeletUpdate

	crashed tasks.Action
}

func (s *Start) runtime() Runtime { return s.On.Runtime(s.Definition.Type) }

// StopOld stops the member that a definition describes, and deletes the definition if this start is of another type.
func (s *Start) StopOld(old *Definition, whileStopped tasks.Action) tasks.Action {
	if old == nil {
		return nil
	}
	r := s.On.Runtime(old.Type)
	if old.Type == s.Definition.Type {
		return tasks.Sequence(r.Stop, whileStopped)
	}
	return tasks.Sequence(r.Stop, whileStopped, r.remove)
}

// bootTimeout is how long a kubelet may take to start its static pods.
const bootTimeout = 30 * time.Second

// UnlessItComesUp spares a member that starts by itself, as after a boot. A kubelet that is made to restart it
// while the API servers have no storage takes minutes.
func (s *Start) UnlessItComesUp(restart tasks.Action) tasks.Action {
	var timeout time.Duration
	if s.On.Host.Files[s.On.Host.Paths.Manifest(s.On.Service.Name)] != nil {
		timeout = bootTimeout
	}
	return func(ctx context.Context) error {
		if tasks.Until(ctx, timeout, s.answersPeers) == nil {
			return nil
		}
		return restart(ctx)
	}
}

// Run writes the definition and starts the member.
func (s *Start) Run(ctx context.Context) error {
	// A member compares hashes with its peers before it answers them. Two that do so
	// at the same moment wait for each other until etcd's request timeout.
	if s.Turn != nil {
		s.Turn.Lock()
		defer s.Turn.Unlock()
	}
	files := slices.DeleteFunc(slices.Clone(s.Definition.Files), func(f host.File) bool { return f.Content == nil })
	if err := tasks.Sequence(s.Kubelet.Do, s.Before, s.On.Host.Write(files...))(ctx); err != nil {
		return err
	}
	var err error
	s.crashed, err = s.runtime().start(ctx, s.Definition.Version)
	if err == nil && s.Turn != nil {
		_ = tasks.Until(ctx, client.ElectionTimeout, s.answersPeers)
	}
	return err
}

// Task starts the wanted member in the place of whatever the host defines now.
func (s *Start) Task(name string, m *spec.Member) tasks.Task {
	on := s.On
	prepare := on.Host.Run(on.removeDataCheck(), on.MakeDataDir(m), script.Remove(on.RestartMarker()))
	task := on.Task("start", name, s.StopOld(on.Defined, nil), prepare, s.Run)
	task.Diff = on.Host.Diff(s.Definition.Files...)
	task.Verify = s.Await
	return task
}

// Await waits until the member serves, or as a learner follows, and shows its log if it does not.
func (s *Start) Await(ctx context.Context) error {
	if s.CheckPeers != nil {
		if err := tasks.Sequence(s.until(s.answersPeers), s.CheckPeers)(ctx); err != nil {
			return err
		}
	}
	return tasks.Sequence(s.until(s.serves), s.checkProcess)(ctx)
}

func (s *Start) until(condition tasks.Action) tasks.Action {
	return func(ctx context.Context) error {
		checked := time.Now()
		unlessCrashed := func(ctx context.Context) error {
			err := condition(ctx)
			if err == nil || s.crashed == nil || time.Since(checked) < time.Second {
				return err
			}
			checked = time.Now()
			return cmp.Or(tasks.Hopeless(s.crashed(ctx)), err)
		}
		progress := s.On.DatabaseSize(s.Definition.Settings["data-dir"])
		err := tasks.WhileProgressing(ctx, s.Timeout, progress, func(ctx context.Context) error {
			return tasks.Until(ctx, tasks.Forever, unlessCrashed)
		})
		err = s.On.Host.WithLog(ctx, err, s.runtime().log())
		if err != nil && damage.MatchString(err.Error()) {
			return fmt.Errorf("%w\nits data is damaged; `etcdspray member replace %s --yes` makes it a fresh member", err, s.On.Host.Name)
		}
		return err
	}
}

func (s *Start) answersPeers(ctx context.Context) error {
	return s.Endpoint.DialPeer(ctx, s.On.Host, spec.URL(spec.Listener(s.Definition.Settings, "listen-peer-urls")))
}

func (s *Start) serves(ctx context.Context) error {
	status, err := s.Endpoint.Status(ctx)
	switch wanted := s.Definition.Version; {
	case err != nil:
		return fmt.Errorf("etcd does not answer (%w)", err)
	case !wanted.IsZero() && status.Version != wanted:
		return tasks.Hopeless(fmt.Errorf("etcd %s runs, and not %s; check the image or the download", status.Version, wanted))
	case status.IsLearner && status.Leader != 0:
		return nil
	}
	return status.Unhealthy
}

// checkProcess proves the settings in the process itself. Much on a host can come between a file and a process.
func (s *Start) checkProcess(ctx context.Context) error {
	if !s.Wanted {
		return nil
	}
	processes, err := s.On.Host.CurrentProcesses(ctx, "etcd")
	if err != nil {
		return err
	}
	wanted := s.Definition.Settings
	started := State{Defined: s.Definition, DataDir: path.Clean(wanted["data-dir"])}
	i := slices.IndexFunc(processes, started.owns)
	if i < 0 {
		return errors.New("etcd answers, but no process has the member's data directory")
	}
	running := settingsOf(processes[i])
	if names := etcdflag.Differences(running, wanted, s.Definition.Version.Minor); names != nil {
		return fmt.Errorf("etcd runs with %s %q, and its files say %q; look for what else sets it, such as systemd's DefaultEnvironment",
			names[0], running[names[0]], wanted[names[0]])
	}
	return nil
}
