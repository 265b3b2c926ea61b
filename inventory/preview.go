package inventory

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// WithGroupVars returns the inventory as it would be after changes to group_vars
// that are not on the disk yet. groups maps a file or folder there to the group
// that it would be named for. A path with no known file is taken for a new one,
// weaker than the group's others, and read through Options.ReadFile.
//
// Call it on what Load returned.
func (inv *Inventory) WithGroupVars(groups map[string]string) (*Inventory, error) {
	next := *inv
	next.graph, next.varsFiles = inv.clone(), slices.Clone(inv.varsFiles)
	for _, path := range slices.Sorted(maps.Keys(groups)) {
		next.assign(path, groups[path])
	}
	if err := next.finish(); err != nil {
		return nil, err
	}
	if next.err != nil {
		return nil, next.err
	}
	next.kubespray = sync.OnceValue(next.deriveKubespray)
	return &next, nil
}

func (inv *Inventory) assign(path, group string) {
	known := false
	for i, f := range inv.varsFiles {
		if f.path == path || strings.HasPrefix(f.path, path+string(filepath.Separator)) {
			moved := *f
			moved.name = group
			inv.varsFiles[i], known = moved.read(inv.reader, false), true
		}
	}
	if !known && filepath.Ext(path) != "" {
		added := varsFile{owner: owner{scope: ScopeGroup, name: group}, path: path}
		inv.varsFiles = slices.Insert(inv.varsFiles, 0, added.read(inv.reader, false))
	}
}
