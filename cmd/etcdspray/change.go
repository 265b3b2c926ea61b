package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/tasks"
)

// changeFlags are what every command that changes hosts has.
type changeFlags struct {
	check, diff, yes bool
	// dangerous makes --yes a must where nobody can be asked.
	dangerous        bool
	detailedExitCode bool
	bundle           string
	ruleFiles        []string
	// unapplied lists the inventory's variables that etcdspray does not act on.
	unapplied resolve.Unapplied
	// narrowed tells that --limit or the tags leave something out.
	narrowed bool
}

func (a *app) addPlanFlags(cmd *cobra.Command, f *changeFlags) {
	a.addFormatFlag(cmd)
	cmd.Flags().BoolVarP(&f.diff, "diff", "D", false, "show how files change")
	addRulesFlag(cmd, &f.ruleFiles)
}

// addArtifactsFlag is for a command that may install something.
func addArtifactsFlag(cmd *cobra.Command, bundle *string) {
	cmd.Flags().StringVar(bundle, "artifacts", "", "take files and images from this bundle `folder`, and download nothing")
}

func (a *app) addChangeFlags(cmd *cobra.Command, f *changeFlags) {
	a.addPlanFlags(cmd, f)
	cmd.Flags().BoolVarP(&f.check, "check", "C", false, "show the changes, and make none")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
}

// changeRun is one run of a command that changes hosts.
type changeRun struct {
	*app
	*changeFlags
	progress *ui.Progress
	// proposal is the last that was reviewed.
	proposal workflow.Proposal
	// begun tells that a plan has been let run.
	begun bool
}

// change runs a command that changes hosts: it shows the plan, asks, follows the run, and ends in the recap.
func (a *app) change(cmd *cobra.Command, f *changeFlags, do work) error {
	if f.dangerous && !f.yes && !f.check && !a.console.CanAsk() {
		return withCode(codeNeedsConsent, badInput(fmt.Errorf("`%s` needs --yes; --check shows what it would do", cmd.CommandPath())))
	}
	stale, err := a.loadAndWarn(cmd, online)
	if err != nil {
		return err
	}
	r := &changeRun{app: a, changeFlags: f, progress: ui.NewProgress(a.console)}
	config := workflow.Config{Checks: resolve.Checks{Stale: stale}, Notify: r.progress.Notify}
	config.Review = func(p workflow.Proposal) error { return r.review(cmd.Context(), p) }
	if config.Checks.Rules, err = loadRules(f.ruleFiles); err != nil {
		return err
	}
	if config.Store, err = a.store(f.bundle); err != nil {
		return err
	}
	defer config.Store.Close()
	if !f.check {
		config.Holder = holder(cmd)
	}
	return a.session(cmd, config, func(ctx context.Context, s *workflow.Session) error {
		err := do(ctx, s)
		a.console.Clear()
		if f.check {
			return r.endCheck(err)
		}
		if r.progress.HasFailed() {
			err = withCode(codeTask, err)
		}
		return errors.Join(err, r.endRun(s))
	})
}

func holder(cmd *cobra.Command) string {
	name := "someone"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	machine, _ := os.Hostname()
	since := time.Now().UTC().Format(time.RFC3339)
	return fmt.Sprintf("`%s` of %s@%s (process %d, since %s)", cmd.CommandPath(), name, machine, os.Getpid(), since)
}

func (r *changeRun) review(ctx context.Context, p workflow.Proposal) error {
	r.proposal = p
	if r.check || len(p.Plan) == 0 {
		return nil
	}
	ask := r.needsConsent(p) && r.console.CanAsk()
	if ask || r.diff || !r.begun && r.console.CanAsk() {
		r.console.Quietly(func() { r.printPlan(r.textOutput()) })
	} else {
		for _, note := range p.Notes {
			r.console.WarnOnce(r.redact(note))
		}
	}
	if ask && !r.console.Confirm(ctx, "Go on?") {
		outcome := "nothing was changed"
		if r.begun {
			outcome = "the rest was not done; `etcdspray apply` finishes it"
		}
		if cause := context.Cause(ctx); cause != nil {
			return errors.Join(cause, errors.New(outcome))
		}
		return withCode(codeNeedsConsent, errors.New(outcome))
	}
	r.begun = true
	return nil
}

// needsConsent holds for the first plan, and for a later one that stops something which nobody has been told of.
func (r *changeRun) needsConsent(p workflow.Proposal) bool {
	if r.yes {
		return false
	}
	if !r.begun {
		return p.Live || r.dangerous
	}
	return !p.Announced && slices.ContainsFunc(p.Plan.Tasks(), func(t tasks.Task) bool { return t.Disruptive })
}
