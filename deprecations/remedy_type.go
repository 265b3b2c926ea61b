package deprecations

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/etcdspray/etcdspray/deprecations/internal/edit"
	"github.com/etcdspray/etcdspray/inventory"
)

var errNoOneType = errors.New("the hosts do not agree on the type, so you must choose it")

// removeKubeadmEnabled deletes etcd_kubeadm_enabled. Where it is true, the type takes its place.
func (f *fixer) removeKubeadmEnabled([]*issue) error {
	types, on := f.hostTypes(), false
	for _, d := range f.byName[kubeadmEnabledVar] {
		value, literal := d.Literal()
		isOn, valid := truth(value)
		if !valid || !literal && !slices.Contains(f.needs(kubeadmEnabledVar), typeVar) {
			return fmt.Errorf("%s: its value is not a plain true or false, so edit it by hand", d.Pos)
		}
		on = on || isOn && (len(types) == 0 || slices.ContainsFunc(types, func(t hostType) bool { return t.kubeadmEnabled == d }))
	}
	if on {
		if slices.ContainsFunc(types, func(t hostType) bool { return !t.kubeadm() }) {
			return errNoOneType
		}
		if err := f.setTypeForAll(kubeadmType); err != nil {
			return err
		}
	}
	return f.deleteAll(kubeadmEnabledVar, fmt.Sprint(on), false)
}

// moveTypeToAll moves the type that the members of etcd have to the group all.
func (f *fixer) moveTypeToAll(issues []*issue) error {
	value, literal := literalText(issues[0].def)
	if !literal || issues[0].def.Secret {
		return errors.New("its value is a template or is vaulted, so move it by hand")
	}
	if slices.ContainsFunc(f.hostTypes(), func(t hostType) bool { return t.member && t.value != value }) {
		return errNoOneType
	}
	if f.byName[kubeadmEnabledVar] != nil {
		return fmt.Errorf("%s is still set; remove it first", kubeadmEnabledVar)
	}
	return f.setTypeForAll(value)
}

// setTypeForAll leaves one definition of the type, for all. No host's type
// changes at any step, since etcd_kubeadm_enabled is removed last.
func (f *fixer) setTypeForAll(value string) error {
	set := func(d *inventory.Definition, entry *edit.Entry) ([]edit.Edit, error) {
		edits, err := setText(d, entry, func(string) string { return value })
		return append(edits, entry.Rename(typeVar)), err
	}
	if strongest := f.strongestForAll(kubeadmEnabledVar); strongest != nil && f.strongestForAll(typeVar) == nil {
		if err := f.deleteAll(typeVar, value, false); err != nil {
			return err
		}
		return f.rewrite([]*inventory.Definition{f.strongestForAll(kubeadmEnabledVar)}, set)
	}
	var err error
	if strongest := f.strongestForAll(typeVar); strongest != nil {
		err = f.rewrite([]*inventory.Definition{strongest}, set)
	} else {
		err = f.appendForAll(typeVar + ": " + value)
	}
	if err != nil {
		return err
	}
	return f.deleteAll(typeVar, value, true)
}

// deleteAll deletes a variable's definitions, but for the one at all if that is
// to be kept. Those that differ from value go first, so that none is ever uncovered.
func (f *fixer) deleteAll(name, value string, keepForAll bool) error {
	for _, agreeing := range []bool{false, true} {
		strongest := f.strongestForAll(name)
		defs := slices.DeleteFunc(slices.Clone(f.byName[name]), func(d *inventory.Definition) bool {
			return keepForAll && d == strongest || says(d, value) != agreeing
		})
		for _, d := range defs {
			if f.sources.silences(Finding{Rule: kubeadmEnabledRule, Name: name, File: d.Pos.File, Line: d.Pos.Line}) {
				return fmt.Errorf("%s would have to be removed, but a comment there silences the rule", d.Pos)
			}
		}
		if err := f.rewrite(defs, deleteEntry); err != nil {
			return err
		}
	}
	return nil
}

// strongestForAll is the last definition for the group all that Ansible reads.
func (c *checker) strongestForAll(name string) *inventory.Definition {
	defs := c.byName[name]
	if hosts := c.view.Hosts(); len(hosts) > 0 {
		defs = c.view.DefinitionsOf(hosts[0], name)
	}
	for _, d := range slices.Backward(defs) {
		if forAll(d) {
			return d
		}
	}
	return nil
}

// appendForAll adds a line to group_vars/all/etcd.yml, or to the one file that all has.
func (f *fixer) appendForAll(line string) error {
	folders := f.groupVarsFolders()
	if len(folders) == 0 {
		return errNotInAFile
	}
	path := filepath.Join(folders[0], allGroup, "etcd.yml")
	if existing := varsOf(folders[0], allGroup); len(existing) > 0 {
		if info, err := os.Stat(existing[0]); err != nil || !info.IsDir() {
			path = existing[0]
		}
	}
	file := f.sources.file(path)
	if errors.Is(file.err, os.ErrNotExist) {
		f.owners[path] = allGroup
	} else if file.err != nil {
		return fmt.Errorf("%s: %w", path, file.err)
	}
	return f.commit(batch{path: {cmp.Or(file.doc, edit.Empty()).Append(line)}})
}
