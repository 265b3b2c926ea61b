package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/report"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/tasks"
)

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

func (r *changeRun) printPlan(w io.Writer) {
	p := r.proposal
	switch {
	case len(p.Plan) > 0:
		plan := slices.Clone(p.Plan)
		for i, step := range plan {
			plan[i].Tasks = r.shown(step.Tasks)
		}
		ui.Plan(w, plan)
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

// warnOfUnapplied puts first what leaves the cluster less secure.
func (a *app) warnOfUnapplied(u resolve.Unapplied) {
	for _, f := range u.Warnings {
		a.console.Warn(rules.Describe(f))
	}
	if list := report.UnappliedText(u.Settings, a.verbosity > 0); list != "" {
		a.console.Warn(list)
	}
}

// caveat keeps "No changes" from claiming more than was compared.
func (r *changeRun) caveat() string {
	var text string
	if r.narrowed || r.settings.Limit != "" {
		text = " within --limit and the tags"
	}
	if names := r.unapplied.Names(); len(names) > 0 {
		text += ", apart from " + ui.Count(len(names), "variable") + " that etcdspray does not apply"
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
		r.printPlan(r.out)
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
		ID         string `json:"id"`
		Host       string `json:"host"`
		Task       string `json:"task"`
		Disruptive bool   `json:"disruptive"`
		Diff       string `json:"diff,omitempty"`
	}
	p, changes := r.proposal, make([]change, len(all))
	for i, t := range all {
		changes[i] = change{t.ID, t.Host, t.Name, t.Disruptive, t.Diff}
	}
	return ui.JSON(r.out, struct {
		Changes   []change `json:"changes"`
		Then      string   `json:"then,omitempty"`
		Partial   bool     `json:"partial,omitempty"`
		LeftOut   []string `json:"left_out,omitempty"`
		Notes     []string `json:"notes,omitempty"`
		Needs     []string `json:"needs,omitempty"`
		Unapplied []string `json:"unapplied_variables,omitempty"`

		UnappliedSettings []resolve.UnappliedSetting `json:"unapplied,omitempty"`
	}{changes, then, len(p.LeftOut) > 0, r.redacted(p.LeftOut), r.redacted(p.Notes), p.Needs, r.unapplied.Names(), r.unapplied.Settings})
}
