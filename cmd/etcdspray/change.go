package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"slices"
	"strings"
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
	unapplied []string
	// narrowed tells that --limit or the tags leave something out.
	narrowed bool
}

func (a *app) addPlanFlags(cmd *cobra.Command, f *changeFlags) {
	a.addFormatFlag(cmd)
	cmd.Flags().BoolVarP(&f.diff, "diff", "D", false, "show how files change")
	addRulesFlag(cmd, &f.ruleFiles)
}

// addArtifactsFlag is for a command that may install something.
func addArtifactsFlag(cmd *cobra.Command, f *changeFlags) {
	cmd.Flags().StringVar(&f.bundle, "artifacts", "", "take files and images from this bundle `folder`, and download nothing")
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
		return badInput(fmt.Errorf("`%s` needs --yes; --check shows what it would do", cmd.CommandPath()))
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
		return errors.Join(err, r.endRun(s))
	})
}

func holder(cmd *cobra.Command) string {
	name := "someone"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	machine, _ := os.Hostname()
	return fmt.Sprintf("`%s` of %s@%s (process %d, since %s)", cmd.CommandPath(), name, machine, os.Getpid(), time.Now().UTC().Format(time.RFC3339))
}

func (r *changeRun) review(ctx context.Context, p workflow.Proposal) error {
	r.console.Idle(lookingKey)
	r.proposal = p
	all := r.shown(p.Plan.Tasks())
	if r.check || len(all) == 0 {
		return nil
	}
	ask := r.needsConsent(p) && r.console.CanAsk()
	if ask || r.diff {
		r.console.Quietly(func() { r.printPlan(r.textOutput(), all) })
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
		return errors.Join(context.Cause(ctx), errors.New(outcome))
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

// shown drops the diffs unless they are asked for, and hides those that hold a vaulted value: the old value would be beside the new.
func (r *changeRun) shown(all []tasks.Task) []tasks.Task {
	all = slices.Clone(all)
	for i, t := range all {
		if !r.diff {
			all[i].Diff = ""
		} else if r.redact(t.Diff) != t.Diff {
			all[i].Diff = "(not shown: it holds a vaulted value)\n"
		}
	}
	return all
}

// textOutput keeps text for people off standard output when that is for a program.
func (r *changeRun) textOutput() io.Writer {
	if r.wantsJSON() {
		return os.Stderr
	}
	return r.out
}

func (r *changeRun) printPlan(w io.Writer, all []tasks.Task) {
	p := r.proposal
	switch {
	case len(all) > 0:
		ui.Plan(w, all)
	case len(p.LeftOut) > 0:
		fmt.Fprintln(w, "There is nothing that this run could change.")
	default:
		fmt.Fprintln(w, "No changes"+r.caveat()+".")
	}
	if p.Then != "" {
		fmt.Fprintf(w, "After that, %s.\n", p.Then)
	}
	ui.List(w, "The plan is partial:", r.redacted(p.LeftOut))
	ui.List(w, "Note:", r.redacted(p.Notes))
	if len(p.Needs) > 0 {
		fmt.Fprintf(w, "The real run needs %s.\n", strings.Join(p.Needs, " and "))
	}
}

// caveat keeps "No changes" from claiming more than was compared.
func (r *changeRun) caveat() string {
	var text string
	if r.narrowed || r.settings.Limit != "" {
		text = " within --limit and the tags"
	}
	if len(r.unapplied) > 0 {
		text += ", apart from " + ui.Count(len(r.unapplied), "variable") + " that etcdspray does not apply"
	}
	return text
}

func (r *changeRun) redacted(texts []string) []string {
	all := make([]string, len(texts))
	for i, text := range texts {
		all[i] = r.redact(text)
	}
	return all
}

func (r *changeRun) endCheck(err error) error {
	all := r.shown(r.proposal.Plan.Tasks())
	switch {
	case err != nil:
	case r.wantsJSON():
		err = r.printChanges(all, r.proposal.Then)
	default:
		r.printPlan(r.out, all)
	}
	if err == nil && r.detailedExitCode && len(all)+len(r.proposal.LeftOut) > 0 {
		return errDiffers
	}
	return err
}

func (r *changeRun) endRun(s *workflow.Session) error {
	for _, h := range s.Hosts() {
		r.progress.Observed(h.Name, h.Reachable())
	}
	r.progress.Recap(r.textOutput())
	if r.wantsJSON() {
		return r.printChanges(r.shown(r.progress.Changed()), "")
	}
	return nil
}

func (r *changeRun) printChanges(all []tasks.Task, then string) error {
	type change struct {
		Host       string `json:"host"`
		Task       string `json:"task"`
		Disruptive bool   `json:"disruptive"`
		Diff       string `json:"diff,omitempty"`
	}
	p, changes := r.proposal, make([]change, len(all))
	for i, t := range all {
		changes[i] = change{t.Host, t.Name, t.Disruptive, t.Diff}
	}
	return ui.JSON(r.out, struct {
		Changes   []change `json:"changes"`
		Then      string   `json:"then,omitempty"`
		Partial   bool     `json:"partial,omitempty"`
		LeftOut   []string `json:"left_out,omitempty"`
		Notes     []string `json:"notes,omitempty"`
		Needs     []string `json:"needs,omitempty"`
		Unapplied []string `json:"unapplied_variables,omitempty"`
	}{changes, then, len(p.LeftOut) > 0, r.redacted(p.LeftOut), r.redacted(p.Notes), p.Needs, r.unapplied})
}
