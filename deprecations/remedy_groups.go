package deprecations

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/draft"
	"github.com/etcdspray/etcdspray/inventory"
)

// renameGroup changes the templates, then group_vars, then the sources.
// Kubespray knows the group by both names until the last step.
func (f *fixer) renameGroup(issues []*issue) error {
	old, current := issues[0].Name, issues[0].Replacement
	mentions := f.inv.GroupMentions(old)
	if both := f.inv.GroupMentions(current); len(both) > 0 && len(mentions) > 0 {
		return fmt.Errorf("the group %s exists too, at %s; merge the two", current, both[0])
	}
	users := slices.DeleteFunc(slices.Clone(f.defs), func(d *inventory.Definition) bool { return !usesGroups(d) })
	if err := f.replace(users, groupPattern(old), current); err != nil {
		return err
	}
	if err := f.moveGroupVars(old, current); err != nil {
		return err
	}
	b := batch{}
	mention := regexp.MustCompile(`(?:^|[\s\[{,"'])(` + regexp.QuoteMeta(old) + `)(?:$|[\s\]},:"'])`)
	for _, pos := range mentions {
		file := f.sources.file(pos.File)
		if file.err != nil || pos.Line == 0 {
			return fmt.Errorf("%s: %w", pos, cmp.Or(file.err, errNotInAFile))
		}
		b[pos.File] = append(b[pos.File], file.doc.ReplaceInLine(pos.Line, mention, current)...)
	}
	return f.commit(b)
}

func (f *fixer) moveGroupVars(old, current string) error {
	steps := f.draft.Len()
	for _, folder := range f.groupVarsFolders() {
		for _, path := range varsOf(folder, old) {
			if f.owners[path] != "" {
				continue
			}
			if taken := varsOf(folder, current); len(taken) > 0 {
				return fmt.Errorf("%s and %s both exist; merge the two", path, taken[0])
			}
			if link := f.linkInto(path); link != "" {
				return fmt.Errorf("%s is a link into %s, and a rename would break it; rename both by hand", link, path)
			}
			f.draft.Move(path, filepath.Join(folder, current+strings.TrimPrefix(filepath.Base(path), old)))
			f.owners[path] = current
		}
	}
	if f.draft.Len() == steps {
		return nil
	}
	return f.readBack()
}

// groupVarsFolders lists where the sources have, or could have, their group_vars.
func (f *fixer) groupVarsFolders() []string {
	var folders []string
	for _, source := range slices.Backward(f.load.Sources) {
		if rest, ok := strings.CutPrefix(source, "~/"); ok {
			home, _ := os.UserHomeDir() // without one, the source is not found below
			source = filepath.Join(home, rest)
		}
		info, err := os.Stat(source)
		if err != nil {
			continue
		}
		if !info.IsDir() {
			source = filepath.Dir(source)
		}
		folder := filepath.Join(source, "group_vars")
		if !slices.ContainsFunc(folders, func(other string) bool { return draft.Real(other) == draft.Real(folder) }) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// varsOf lists what a group has in a group_vars folder, in the order that Ansible looks.
func varsOf(folder, group string) []string {
	var paths []string
	for _, extension := range []string{"", ".yml", ".yaml", ".json"} {
		path := filepath.Join(folder, group+extension)
		if _, err := os.Lstat(path); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// linkInto finds a file of the inventory that is reached through path by another name.
func (f *fixer) linkInto(path string) string {
	target := filepath.Join(draft.Real(filepath.Dir(path)), filepath.Base(path))
	for _, file := range slices.Sorted(maps.Keys(f.disk)) {
		if !draft.Within(file, path) && draft.Within(draft.Real(file), target) {
			return file
		}
	}
	return ""
}
