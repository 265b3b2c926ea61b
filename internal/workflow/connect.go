package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// tolerance says which hosts may be unreachable.
type tolerance int

const (
	// needAll lets only hosts outside --limit be down.
	needAll tolerance = iota
	// allowDown lets any host be down, though none may refuse the login.
	allowDown
	// allowAnything is for status, which tells of every failure and stops at none.
	allowAnything
)

// strictly lets a dry run answer with hosts down, where a real one would stop.
func (s *Session) strictly() tolerance {
	if s.isDryRun() {
		return allowDown
	}
	return needAll
}

// connect adds the hosts that it has not tried yet to the session, and locks them.
func (s *Session) connect(ctx context.Context, names []string, t tolerance) error {
	untried := slices.DeleteFunc(spec.Unique(names), func(name string) bool { return s.host(name) != nil })
	added, err := s.logIn(ctx, untried)
	if err != nil {
		return err
	}
	s.hosts = append(s.hosts, added...)
	for _, h := range added {
		s.byName[h.Name] = h
	}
	if err := errors.Join(context.Cause(ctx), s.tolerate(added, t), s.checkDistinct()); err != nil {
		return err
	}
	return s.lock(ctx, added)
}

// ErrSameMachine is in the error for an inventory that has one machine under two names.
var ErrSameMachine = errors.New("are one machine")

// checkDistinct passes over workers in a run that changes nothing, where they do no harm.
func (s *Session) checkDistinct() error {
	hosts := s.hosts
	if s.isDryRun() {
		hosts = hosts[:min(len(hosts), len(s.Source.Roles().Core()))]
	}
	names := map[string]string{}
	for _, h := range hosts {
		if other, seen := names[h.Machine]; seen && h.Machine != "" {
			return fmt.Errorf("%s and %s %w; list it once, or correct their ansible_host", other, h.Name, ErrSameMachine)
		}
		names[h.Machine] = h.Name
	}
	return nil
}

// logIn gathers the hosts' facts. It fails only for bad settings; what keeps it from a host is in that host's Err.
func (s *Session) logIn(ctx context.Context, names []string) ([]*host.Host, error) {
	hosts, targets := make([]*host.Host, len(names)), make([]remote.Target, len(names))
	for i, name := range names {
		target, err := s.Settings.Target(s.Source.Inventory(), s.Source.Vars(), name)
		if err != nil {
			return nil, err
		}
		target.Timeout = cmp.Or(s.loginTimeout, target.Timeout)
		hosts[i] = &host.Host{Name: name, InScope: s.inScope(name)}
		targets[i] = target
	}
	tasks.Each(s.Settings.Forks, hosts, func(i int, h *host.Host) {
		if h.Conn, h.Err = s.Connect(ctx, s.dialer, targets[i]); h.Err == nil {
			h.Err = h.GatherFacts(ctx)
		}
	})
	return hosts, nil
}

func (s *Session) tolerate(hosts []*host.Host, t tolerance) error {
	anyUp := slices.ContainsFunc(s.hosts, (*host.Host).Reachable)
	var fatal []*host.Host
	for _, h := range hosts {
		switch {
		case h.Err == nil || t == allowAnything:
		case anyUp && (!h.InScope || t == allowDown && errors.Is(h.Err, remote.ErrUnreachable)):
			s.Warn(h.Err.Error())
		default:
			fatal = append(fatal, h)
		}
	}
	if len(fatal) == 1 && anyUp && errors.Is(fatal[0].Err, remote.ErrUnreachable) {
		return loginError(fmt.Sprintf("%v; to go on without it, add --limit '!%s'", fatal[0].Err, fatal[0].Name))
	}
	return failures(fatal)
}

// ErrLogin is in the error of a run that stops at hosts which it cannot reach, log in to, or become root on.
var ErrLogin = errors.New("the login has failed")

type loginError string

func (e loginError) Error() string { return string(e) }
func (loginError) Unwrap() error   { return ErrLogin }

// failures tells each cause once, with the hosts that share it, and only the first few causes.
func failures(hosts []*host.Host) error {
	const shown = 5
	var causes []string
	sharing := map[string][]string{}
	for _, h := range hosts {
		cause := strings.TrimPrefix(h.Err.Error(), h.Name+": ")
		if sharing[cause] == nil {
			causes = append(causes, cause)
		}
		sharing[cause] = append(sharing[cause], h.Name)
	}
	var errs []error
	for _, cause := range causes[:min(shown, len(causes))] {
		errs = append(errs, loginError(strings.Join(sharing[cause], ", ")+": "+cause))
	}
	if len(causes) > shown {
		errs = append(errs, fmt.Errorf("and %d more", len(causes)-shown))
	}
	return errors.Join(errs...)
}

// lock takes one host first, so that of two runs that start together, one goes on.
func (s *Session) lock(ctx context.Context, hosts []*host.Host) error {
	if s.isDryRun() {
		return nil
	}
	hosts = slices.DeleteFunc(slices.Clone(hosts), func(h *host.Host) bool { return !h.Reachable() })
	for _, batch := range [][]*host.Host{hosts[:min(1, len(hosts))], hosts[min(1, len(hosts)):]} {
		locks, errs := make([]*tasks.Lock, len(batch)), make([]error, len(batch))
		tasks.Each(s.Settings.Forks, batch, func(i int, h *host.Host) {
			lost := func() {
				s.abort(fmt.Errorf("%s: the connection was lost, and with it the lock; run the command again", h.Name))
			}
			if locks[i], errs[i] = h.Conn.Lock(ctx, s.Holder, lost); errs[i] != nil {
				errs[i] = fmt.Errorf("%s: %w", h.Name, errs[i])
			}
		})
		s.locks = append(s.locks, slices.DeleteFunc(locks, func(l *tasks.Lock) bool { return l == nil })...)
		if err := errors.Join(errs...); err != nil {
			return err
		}
	}
	return nil
}
