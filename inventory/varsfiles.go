package inventory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A varsFile is a file in group_vars or host_vars. All are read, for reports,
// but one is decrypted, and its errors count, only if its owner exists.
type varsFile struct {
	owner
	path string
	// masked says that Ansible reads a sibling instead, as all/ for all.yml.
	masked bool

	vars     *varSet
	warnings []Warning
	err      error
}

type owner struct {
	folder int // which source's folder it is in
	scope  Scope
	name   string
}

// varsExtensions is in the order in which Ansible looks; the first found wins.
func varsExtensions() []string { return []string{"", ".yml", ".yaml", ".json"} }

func (f varsFile) read(r *reader, decrypt bool) *varsFile {
	definitions, warnings, err := r.variables(f.path, f.scope, f.name, decrypt)
	f.vars, f.err = &varSet{}, err
	f.vars.add(definitions...)
	if !f.masked {
		f.warnings = warnings
	}
	return &f
}

func (inv *Inventory) exists(scope Scope, name string) bool {
	if scope == ScopeGroup {
		return inv.hasGroup(name)
	}
	return inv.hosts[name] != nil || name == implicitHost
}

func (inv *Inventory) hasOwner(f *varsFile) bool { return inv.exists(f.scope, f.name) }

// openVarsFiles decrypts the files that are in use, and returns their first error.
func (inv *Inventory) openVarsFiles() error {
	for i, f := range inv.varsFiles {
		if f.masked || !inv.hasOwner(f) {
			continue
		}
		if errors.Is(f.err, errLocked) {
			inv.varsFiles[i] = f.read(inv.reader, true)
		}
		if err := inv.varsFiles[i].err; err != nil {
			return err
		}
	}
	return nil
}

type filesByOwner struct {
	folders int
	sets    map[owner][]*varSet
}

func (inv *Inventory) filesByOwner() filesByOwner {
	index := filesByOwner{folders: inv.varsFolders, sets: map[owner][]*varSet{}}
	for _, f := range inv.varsFiles {
		if !f.masked {
			index.sets[f.owner] = append(index.sets[f.owner], f.vars)
		}
	}
	return index
}

// of returns the owners' files, weakest first. A later source's folder beats an
// earlier one's, whatever the depth of the groups.
func (index filesByOwner) of(scope Scope, names ...string) []*varSet {
	var sets []*varSet
	for folder := range index.folders {
		for _, name := range names {
			sets = append(sets, index.sets[owner{folder, scope, name}]...)
		}
	}
	return sets
}

func (l *loader) findVarsFiles() error {
	l.varsFolders = len(l.folders)
	for i, folder := range l.folders {
		if err := l.scanVarsFolder(filepath.Join(folder, "group_vars"), owner{folder: i, scope: ScopeGroup}); err != nil {
			return err
		}
		if err := l.scanVarsFolder(filepath.Join(folder, "host_vars"), owner{folder: i, scope: ScopeHost}); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) scanVarsFolder(folder string, of owner) error {
	info, err := os.Stat(folder)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return inFile(folder, err)
	case !info.IsDir():
		l.warnf(Position{File: folder},
			"this is skipped, because it is not a folder; put the variables in a file inside a folder of this name")
		return nil
	}
	entries, err := listFolder(folder, parentFolders{info})
	if err != nil {
		return err
	}
	present := make(map[string]bool, len(entries))
	for _, e := range entries {
		present[e.name] = true
	}
	for _, e := range entries {
		var ok bool
		if of.name, ok = l.ownerName(of.scope, e.name); !ok {
			continue
		}
		f := varsFile{owner: of}
		extensions := varsExtensions()
		first := slices.IndexFunc(extensions, func(ext string) bool { return present[of.name+ext] })
		chosen := of.name + extensions[first]
		f.masked = chosen != e.name
		if f.masked {
			message := fmt.Sprintf("this is ignored, because Ansible reads only %s; merge the two", filepath.Join(folder, chosen))
			f.warnings = []Warning{{Pos: Position{File: e.path}, Message: message}}
		}
		l.addVarsFiles(f, e, parentFolders{info})
	}
	return nil
}

// ownerName returns the group or host that a name in group_vars or host_vars is for.
func (l *loader) ownerName(scope Scope, name string) (string, bool) {
	extension := filepath.Ext(name)
	switch {
	case l.exists(scope, name):
		return name, true
	case strings.HasPrefix(name, "."), hasAnySuffix(name, defaultIgnoredExtensions()):
		return "", false
	case slices.Contains(varsExtensions(), extension):
		return strings.TrimSuffix(name, extension), true
	}
	return name, true
}

// addVarsFiles adds a file, or the files below a folder, with the settings of f.
func (l *loader) addVarsFiles(f varsFile, e folderEntry, above parentFolders) {
	f.path = e.path
	if !e.info.IsDir() {
		l.varsFiles = append(l.varsFiles, f.read(l.reader, false))
		return
	}
	above = append(above, e.info)
	entries, err := listFolder(e.path, above)
	if err != nil {
		f.vars, f.err = &varSet{}, err
		l.varsFiles = append(l.varsFiles, &f)
	}
	for _, inner := range entries {
		if holdsVariables(inner) {
			l.addVarsFiles(f, inner, above)
			f.warnings = nil // said once
		}
	}
}

func holdsVariables(e folderEntry) bool {
	if strings.HasPrefix(e.name, ".") || strings.HasSuffix(e.name, "~") {
		return false
	}
	extension := filepath.Ext(e.name)
	return extension == "" || !e.info.IsDir() && slices.Contains(varsExtensions(), extension)
}
