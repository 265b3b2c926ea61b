package deprecations

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/draft"
	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// A Patch is the changes that [Fix] found safe. Nothing is written until Apply.
type Patch struct {
	// Fixed has the findings that the patch fixes, at their places before it.
	Fixed []Finding
	// Left has the others, at their places after it, each with the reason in Unfixed.
	Left []Finding

	draft *draft.Draft
}

// Paths lists the files and folders that the patch writes or renames.
func (p *Patch) Paths() []string { return p.draft.Paths() }

// Diff shows the patch, with passwords masked.
func (p *Patch) Diff() string { return p.draft.Diff() }

// Apply writes the patch, unless a file has changed since it was read. Each
// file is replaced atomically, and what is new is written before what is old
// goes, so that after an interruption another Fix carries on.
func (p *Patch) Apply() error { return p.draft.Apply(p.draft.Len()) }

// Fix works out how to fix the inventory that load describes. It keeps a
// change only if, read back, it leaves every host with the same effective values:
// the same groups, and the same variables once old names are mapped.
func Fix(load inventory.Options, opts Options) (*Patch, error) {
	opts.Vars = nil
	start, err := newFixer(load, opts)
	if err != nil {
		return nil, err
	}
	end, refusals := start.fixAll()
	patch := &Patch{draft: end.draft}
	left := map[task]int{}
	for _, found := range end.full.run() {
		left[found.task()]++
		here := inventory.Position{File: found.File, Line: found.Line}
		f := found.Finding
		why := strings.TrimPrefix(whyLeft(found, refusals).Error(), here.String()+": ")
		f.Unfixed = end.draft.UpdatePaths(why)
		f.File = end.draft.Path(f.File)
		f.Message = end.draft.UpdatePaths(f.Message)
		patch.Left = append(patch.Left, f)
	}
	slices.SortStableFunc(patch.Left, compare)
	// Where a task is fixed in part, the issues with a remedy are the fixed ones.
	for _, found := range start.full.run() {
		if left[found.task()] == 0 || found.fixable() && refusals[found.task()] == nil {
			patch.Fixed = append(patch.Fixed, found.Finding)
		}
	}
	return patch, nil
}

// A task is all issues of one rule and name. It is fixed as a whole, or not at all.
type task struct{ rule, name string }

func (i *issue) task() task { return task{i.Rule, i.Name} }

func (i *issue) extra() bool { return i.def != nil && i.def.Scope == inventory.ScopeExtra }

func (i *issue) fixable() bool { return i.remedy != nil && !i.extra() }

// A remedy fixes the issues of one task, through the fixer's edit and move.
type remedy func(*fixer, []*issue) error

var (
	errExtra     = errors.New("it is given with -e, so change it on the command line")
	errDecision  = errors.New("there is no safe automatic fix, so edit it by hand")
	errStillOpen = errors.New("it could not be rewritten in place, so edit it by hand")
)

func whyLeft(found *issue, refusals map[task]error) error {
	switch {
	case found.extra():
		return errExtra
	case found.remedy == nil && found.Severity == Error:
		return errors.New("a fix would change the type on some hosts, so choose the type yourself")
	case found.remedy == nil && found.def != nil && slices.Contains(found.def.References(), found.Name):
		return errors.New("the template must be rewritten by hand")
	case found.remedy == nil:
		return errDecision
	}
	return cmp.Or(refusals[found.task()], errStillOpen)
}

// fixAll tries each task, and tries the refused ones again for as long as
// others succeed, since one change can make another safe.
func (f *fixer) fixAll() (*fixer, map[task]error) {
	fixed := map[task]bool{}
	for {
		refusals, progress := map[task]error{}, false
		for {
			issues := f.nextTask(func(t task) bool { return fixed[t] || refusals[t] != nil })
			if issues == nil {
				break
			}
			next, err := f.fixTask(issues)
			if err != nil {
				refusals[issues[0].task()] = err
				continue
			}
			f = next
			fixed[issues[0].task()] = true
			progress = true
		}
		if !progress || len(refusals) == 0 {
			return f, refusals
		}
	}
}

func (f *fixer) nextTask(tried func(task) bool) []*issue {
	open := slices.DeleteFunc(slices.Clone(f.run()), func(i *issue) bool { return !i.fixable() || tried(i.task()) })
	if len(open) == 0 {
		return nil
	}
	// What is to be deleted goes first, before another task edits it.
	removal := slices.IndexFunc(open, func(i *issue) bool { return i.rule.Kind == rules.Removal })
	first := open[max(0, removal)].task()
	return slices.DeleteFunc(open, func(i *issue) bool { return i.task() != first })
}

// fixTask returns the state after one task, if that is proven safe.
func (f *fixer) fixTask(issues []*issue) (*fixer, error) {
	next := f.fork()
	if err := issues[0].remedy(next, issues); err != nil {
		return nil, err
	}
	if next.checker == f.checker {
		return nil, errStillOpen
	}
	if err := prove(f.checker, next.checker, issues[0]); err != nil {
		return nil, err
	}
	if f.full == f.checker {
		return next, nil
	}
	return next, prove(f.full, next.full, issues[0])
}
