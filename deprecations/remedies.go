package deprecations

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/edit"
	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

var errVaultedValue = errors.New("its value is vaulted, so edit it with ansible-vault")

// definitions returns the definitions that issues are about, leaving out mere
// uses. It finds them again after a commit, if that moved no line.
func (f *fixer) definitions(issues []*issue) []*inventory.Definition {
	places := map[inventory.Position]bool{}
	for _, found := range issues {
		if found.def != nil && found.def.Name == found.Name {
			places[found.def.Pos] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(f.byName[issues[0].Name]), func(d *inventory.Definition) bool { return !places[d.Pos] })
}

// users returns the definitions whose templates use a variable.
func (c *checker) users(name string) []*inventory.Definition {
	return slices.DeleteFunc(slices.Clone(c.defs), func(d *inventory.Definition) bool {
		return !slices.Contains(d.References(), name)
	})
}

// replaceIn adds replacements within templates to a batch. A template that
// cannot be edited is passed over: the proof tells whether that matters.
func (f *fixer) replaceIn(b batch, defs []*inventory.Definition, pattern *regexp.Regexp, text string) {
	for _, d := range defs {
		if entry, err := f.sources.entry(d); err == nil {
			b[d.Pos.File] = append(b[d.Pos.File], entry.Replace(pattern, text)...)
		}
	}
}

func (f *fixer) replace(defs []*inventory.Definition, pattern *regexp.Regexp, text string) error {
	b := batch{}
	f.replaceIn(b, defs, pattern, text)
	return f.commit(b)
}

func deleteEntry(_ *inventory.Definition, entry *edit.Entry) ([]edit.Edit, error) {
	return entry.Delete(), nil
}

func setText(d *inventory.Definition, entry *edit.Entry, change func(string) string) ([]edit.Edit, error) {
	if d.Secret {
		return nil, errVaultedValue
	}
	return entry.Rewrite(change)
}

// remove deletes definitions whose values are harmless.
func (f *fixer) remove(issues []*issue) error {
	defs := f.definitions(issues)
	if len(defs) < len(f.byName[issues[0].Name]) {
		return errors.New("another definition of it cannot be removed, so remove them together by hand")
	}
	return f.rewrite(defs, deleteEntry)
}

// rename gives the uses, and then the definitions, the new name.
func (f *fixer) rename(issues []*issue) error {
	rule, name := issues[0].rule, issues[0].Name
	if rule.Booleans == nil {
		if err := f.replace(f.users(name), variablePattern(name), rule.Replacement(name)); err != nil {
			return err
		}
	}
	return f.rewrite(f.definitions(issues), func(d *inventory.Definition, entry *edit.Entry) ([]edit.Edit, error) {
		return f.renameEntry(rule, d, entry)
	})
}

func (f *fixer) renameEntry(rule *rules.Rule, d *inventory.Definition, entry *edit.Entry) ([]edit.Edit, error) {
	to := rule.Replacement(d.Name)
	if successor := f.successorBeside(d, to); successor != nil {
		if hasHarmlessValue(d, rule) || d.Text != "" && d.Text == successor.Text {
			return entry.Delete(), nil
		}
		return nil, fmt.Errorf("%s is set too, at %s; merge the two", to, successor.Pos)
	}
	if rule.Only != "" && !f.confinedTo(d, rule.Only) {
		if hasHarmlessValue(d, rule) {
			return entry.Delete(), nil
		}
		return nil, fmt.Errorf("as %s it would apply to hosts outside %s; move it to that group's variables", to, rule.Only)
	}
	if rule.Booleans == nil {
		return []edit.Edit{entry.Rename(to)}, nil
	}
	value, literal := d.Literal()
	on, ok := truth(value)
	if !literal || !ok {
		return nil, errors.New("its value is not a plain true or false, so edit it by hand")
	}
	edits, err := setText(d, entry, func(string) string { return rule.Booleans[on] })
	return append(edits, entry.Rename(to)), err
}

// successorBeside finds a definition of the new name that leaves d no host of its own.
func (c *checker) successorBeside(d *inventory.Definition, to string) (successor *inventory.Definition) {
	if i := slices.IndexFunc(c.byName[to], func(other *inventory.Definition) bool { return other.Owner == d.Owner }); i >= 0 {
		return c.byName[to][i]
	}
	for _, host := range c.view.HostsOf(d) {
		if successor = winner(c.view, host, to); successor == nil {
			break
		}
	}
	return successor
}

// confinedTo reports whether a definition is for the hosts of one group alone,
// not only today but by where it is written.
func (c *checker) confinedTo(d *inventory.Definition, group string) bool {
	return d.Scope == inventory.ScopeHost || c.currentNames().Replace(d.Owner) == group
}

// dropPrefix takes the v from a version and gives it to the templates. They go
// first: should the work stop there, the version is still reported.
func (f *fixer) dropPrefix(issues []*issue) error {
	name := issues[0].Name
	users := slices.DeleteFunc(f.users(name), func(d *inventory.Definition) bool { return f.isVersion(d.Name) })
	if err := f.replace(users, bareVersionPattern(name), "v"); err != nil {
		return err
	}
	return f.rewrite(f.definitions(issues), func(d *inventory.Definition, entry *edit.Entry) ([]edit.Edit, error) {
		return setText(d, entry, func(text string) string { return strings.TrimPrefix(text, "v") })
	})
}

// addPrefix gives a URL the v that a default version used to bring.
func (f *fixer) addPrefix(issues []*issue) error {
	b := batch{}
	for _, d := range f.definitions(issues) {
		for _, name := range d.References() {
			if f.isVersion(name) {
				f.replaceIn(b, []*inventory.Definition{d}, bareVersionPattern(name), "v")
			}
		}
	}
	return f.commit(b)
}

func (f *fixer) addAlgorithm(issues []*issue) error {
	return f.rewrite(f.definitions(issues), func(d *inventory.Definition, entry *edit.Entry) ([]edit.Edit, error) {
		return setText(d, entry, func(hash string) string { return algorithmOf(hash) + hash })
	})
}

func (f *fixer) renameFilter(issues []*issue) error {
	var defs []*inventory.Definition
	for _, found := range issues {
		defs = append(defs, found.def)
	}
	return f.replace(defs, filterPattern(issues[0].Name), issues[0].Replacement)
}
