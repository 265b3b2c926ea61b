package remote

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// batch is the files of one call of WriteFiles. It lists the steps of files.sh that write them.
type batch struct {
	files         []File
	temporaries   []string
	id            string
	stagingFolder string // "" unless the files are uploaded there first
}

func newBatch(files []File) (batch, error) {
	b := batch{files: slices.Clone(files), id: rand.Text()[:12]}
	seen := make(map[string]bool, len(files))
	for i, f := range files {
		if !path.IsAbs(f.Path) || strings.HasSuffix(f.Path, "/") || seen[path.Clean(f.Path)] {
			return b, fmt.Errorf("%q is not the absolute path of a file, or is given twice", f.Path)
		}
		seen[path.Clean(f.Path)] = true
		if f.Content == nil {
			b.files[i].Content = strings.NewReader("")
		}
		b.temporaries = append(b.temporaries, temporaryPrefix(f.Path)+b.id)
	}
	return b, nil
}

// temporaryPrefix starts with a dot, because the kubelet takes every other file for a manifest.
func temporaryPrefix(file string) string {
	folder, name := path.Split(file)
	return folder + "." + name[:min(len(name), 200)] + ".etcdspray-"
}

func (b batch) String() string {
	if len(b.files) == 1 {
		return b.files[0].Path
	}
	return fmt.Sprintf("%s and %d more", b.files[0].Path, len(b.files)-1)
}

func (b batch) folders() []string {
	set := map[string]bool{}
	for _, f := range b.files {
		set[path.Dir(f.Path)] = true
	}
	return slices.Sorted(maps.Keys(set))
}

// script runs the steps, and leaves no temporary file behind.
func (b batch) script(steps ...string) string {
	removed := slices.Clone(b.temporaries)
	if b.stagingFolder != "" {
		removed = append(removed, b.stagingFolder)
	}
	return withArgs(filesScript, removed...) + strings.Join(steps, "")
}

// create makes the temporary files, empty and private, and removes those of a run that was killed.
func (b batch) create() string {
	var paths, prefixes []string
	for _, f := range b.files {
		paths = append(paths, f.Path)
		prefixes = append(prefixes, temporaryPrefix(f.Path))
	}
	return call("refuse_folders", paths...) +
		call("make_folders", b.folders()...) +
		call("remove_leftovers", prefixes...) +
		call("create", b.temporaries...)
}

// commit gives the temporary files their owners and modes, and then their names.
func (b batch) commit() string {
	var renames []string
	for i, f := range b.files {
		renames = append(renames, b.temporaries[i], f.Path)
	}
	return b.callGrouped("set_owner", func(f File) []string { return []string{f.Owner, f.Group} }) +
		b.callGrouped("set_mode", func(f File) []string { return []string{octal(f.Mode)} }) +
		call("sync_files", b.temporaries...) +
		call("rename_files", renames...) +
		call("sync_folders", b.folders()...)
}

// callGrouped calls a function once for all the temporary files that need the same first arguments.
func (b batch) callGrouped(function string, firstArgs func(File) []string) string {
	groups := map[string][]string{}
	for i, f := range b.files {
		command := function + " " + quoteAll(firstArgs(f))
		groups[command] = append(groups[command], b.temporaries[i])
	}
	var calls strings.Builder
	for _, command := range slices.Sorted(maps.Keys(groups)) {
		calls.WriteString(call(command, groups[command]...))
	}
	return calls.String()
}

func octal(mode fs.FileMode) string {
	bits := mode.Perm()
	for flag, bit := range map[fs.FileMode]fs.FileMode{fs.ModeSetuid: 0o4000, fs.ModeSetgid: 0o2000, fs.ModeSticky: 0o1000} {
		if mode&flag != 0 {
			bits |= bit
		}
	}
	return fmt.Sprintf("%04o", uint32(bits))
}
