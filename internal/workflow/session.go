// Package workflow owns the order: it connects, observes, has the components plan, and runs the plan.
// stages.go has the list of stages for each command.
package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/settings"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/tasks"
)

// Config is what every workflow starts from.
type Config struct {
	Source   *resolve.Source
	Settings *settings.Settings
	Checks   resolve.Checks
	// Limit holds the hosts that may change. Nil means all.
	Limit map[string]bool
	Store *artifact.Store
	// Holder names this run in the hosts' locks. A run without one takes none, and changes nothing.
	Holder string
	// Review sees each plan before it runs, and stops it by returning an error.
	Review func(Proposal) error
	Notify func(tasks.Event)
	Warn   func(message string)
	// Connect is ConnectSSH if it is nil.
	Connect Connector
}

// Connector logs in to a host.
type Connector func(context.Context, *remote.Dialer, remote.Target) (host.Conn, error)

// ConnectSSH is the usual Connector.
func ConnectSSH(ctx context.Context, dialer *remote.Dialer, target remote.Target) (host.Conn, error) {
	conn, err := dialer.Dial(ctx, target)
	return host.SSH{Conn: conn}, err
}

// ErrLimited is in the error of a command that cannot be narrowed to some hosts.
var ErrLimited = errors.New("it takes no --limit")

// Session is one run's connections and locks.
type Session struct {
	Config
	// offline is the cluster as the inventory alone tells it.
	offline *spec.Cluster
	dialer  *remote.Dialer
	hosts   []*host.Host
	byName  map[string]*host.Host
	locks   []*tasks.Lock
	// formerMembers holds hosts outside the core that are looked at as if they were in it.
	formerMembers map[string]bool
	// abort ends the run, as when a lock is lost.
	abort context.CancelCauseFunc
	// stamp goes into the names of what this run moves aside.
	stamp string
	// loginTimeout, if set, is shorter than the user's.
	loginTimeout time.Duration
	// reportsOnly is for status, which tells of what would stop another command.
	reportsOnly bool
	// adopts has the add-ons looked at although another tool has built the cluster.
	adopts bool
	// upgrades lets the defaults that go with kube_version follow it.
	upgrades bool
}

// Open validates the inventory, and contacts no host yet. The context ends if a lock is lost.
func Open(ctx context.Context, config Config) (context.Context, *Session, error) {
	offline, found := config.Source.Validate(config.Checks)
	found = config.Source.WithinLimit(found, config.Limit)
	if err := append(found, config.Checks.Stale...).Err(); err != nil {
		return ctx, nil, err
	}
	s := &Session{
		Config: config, offline: offline, dialer: config.Settings.Dialer(),
		byName: map[string]*host.Host{}, formerMembers: map[string]bool{}, stamp: time.Now().UTC().Format("2006-01-02_15:04:05"),
	}
	if s.Connect == nil {
		s.Connect = ConnectSSH
	}
	if s.Store == nil {
		s.Store = artifact.NewStore(artifact.Options{})
	}
	ctx, s.abort = context.WithCancelCause(ctx)
	return ctx, s, nil
}

// Close releases the locks and the connections.
func (s *Session) Close() {
	tasks.Each(0, s.locks, func(_ int, lock *tasks.Lock) { lock.Release() })
	_ = s.dialer.Close()
	s.abort(nil)
}

// Label is etcdspray_cluster_label.
func (s *Session) Label() string { return s.offline.Label }

// Hosts lists the hosts that were contacted.
func (s *Session) Hosts() []*host.Host { return s.hosts }

func (s *Session) host(name string) *host.Host { return s.byName[name] }

func (s *Session) isDryRun() bool { return s.Holder == "" }

func (s *Session) inScope(name string) bool { return s.Limit == nil || s.Limit[name] }
