package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/preflight"
	"github.com/etcdspray/etcdspray/tasks"
)

// Proposal is a plan that has not run yet.
type Proposal struct {
	Plan tasks.Plan
	// Then says what is left to do after the plan, which can be planned only once it has run.
	Then string
	// Live tells that there is a cluster to disturb.
	Live bool
	// Announced tells that the plan before this one has told of its restarts.
	Announced bool
	// Notes say what to know before consenting, such as what will be lost.
	Notes []string
	// Needs lists the flags without which the real run will refuse this plan.
	Needs []string
	// LeftOut says what could not be seen, or differs and is not changed. With any, the plan is partial.
	LeftOut []string

	// faults are wrong within the run's scope, and no task fixes them. They are in LeftOut too.
	faults []string
	// slow tells that a fault may take minutes to pass.
	slow bool
	// advice is for the end of a run that has added nodes.
	advice []string
	// newMembers are those that the plan sets out to add.
	newMembers []string
	// checked is nil unless the plan creates something on one of the hosts.
	checked []*preflight.Host
}

// proposer observes and plans once. first is false when an earlier plan has run.
type proposer func(ctx context.Context, first bool) (Proposal, error)

// maxRounds is twice what a rotation of the CA takes.
const maxRounds = 16

// converge runs plans until one leaves nothing for later, and then has leftover look at the hosts again.
// A dry run only shows the first plan.
func (s *Session) converge(ctx context.Context, next, leftover proposer) error {
	for i := range maxRounds {
		proposal, err := next(ctx, i == 0)
		if err != nil {
			// Once the run has been called off, every host would only repeat why.
			return cmp.Or(context.Cause(ctx), err)
		}
		if err := s.Review(proposal); err != nil || s.isDryRun() {
			return err
		}
		if err := (tasks.Runner{Forks: s.Settings.Forks, Notify: s.Notify}).Run(ctx, proposal.Plan); err != nil {
			return err
		}
		switch idle := len(proposal.Plan) == 0; {
		case !idle && proposal.Then == "":
			return s.await(ctx, leftover, Proposal.unfinished)
		case !idle:
		case proposal.Then != "":
			return errNotConverging
		case proposal.faults == nil:
			return nil
		default:
			// What could not be seen through the fault may need changes yet.
			if err := s.await(ctx, leftover, Proposal.fault); err != nil {
				return err
			}
			next = leftover
		}
	}
	return errNotConverging
}

// ErrNotVerified is in the error of a run whose tasks have all succeeded, and have not had their effect.
var ErrNotVerified = errors.New("the hosts do not show the result")

var errNotConverging = fmt.Errorf("%w, and each plan leaves more to do; see `etcdspray status`", ErrNotVerified)

const (
	// settleTimeout lets the cluster catch up with the last task, or with an API server that has come back since.
	settleTimeout = 45 * time.Second
	// backOffTimeout lets an API server connect to etcd again, or a kubelet start one after a back-off of up to five minutes.
	backOffTimeout = 6 * time.Minute
)

// await observes and plans until judge finds nothing wrong with the plan. Every run that changes hosts ends in it.
func (s *Session) await(ctx context.Context, plan proposer, judge func(Proposal) error) error {
	// What a passing state would warn of is no news.
	warn := s.Warn
	s.Warn = func(string) {}
	defer func() { s.Warn = warn }()
	var left error
	settling := time.Now()
	err := tasks.Until(ctx, backOffTimeout, func(ctx context.Context) error {
		proposal, err := plan(ctx, false)
		left = cmp.Or(err, judge(proposal))
		if proposal.slow || errors.Is(err, kubeapi.ErrUnavailable) {
			settling = time.Now()
		} else if time.Since(settling) > settleTimeout {
			return tasks.Hopeless(left)
		}
		return left
	})
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// The cause is not wrapped: whatever it is, the input was good enough to start on.
	return fmt.Errorf("%w; see `etcdspray status`:\n%s", ErrNotVerified, left.Error())
}

func (p Proposal) fault() error { return Proposal{faults: p.faults}.unfinished() }

func (p Proposal) unfinished() error {
	left := slices.Clone(p.faults)
	for _, t := range p.Plan.Tasks() {
		left = append(left, fmt.Sprintf("%s: still to do: %s", t.Host, t.Name))
	}
	if left == nil {
		return nil
	}
	return errors.New(strings.Join(left, "\n"))
}
