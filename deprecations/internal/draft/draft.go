// Package draft holds changes to files in memory, to be read back, shown, and
// at last written.
package draft

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Draft is a series of steps. It knows every file by the path that it has on
// the disk now, even after a step that moves it.
type Draft struct {
	steps []step
	files map[string]file // by real path, since links may give a file several
}

// A step replaces the file at path or, if to is set, moves it.
type step struct {
	path, to string
	content  []byte
}

type file struct {
	path          string
	before, after []byte
	created       bool
}

// New returns a draft with no changes.
func New() *Draft { return &Draft{files: map[string]file{}} }

// Clone returns a draft that can change without this one.
func (d *Draft) Clone() *Draft { return &Draft{slices.Clone(d.steps), maps.Clone(d.files)} }

// Len is the number of steps.
func (d *Draft) Len() int { return len(d.steps) }

// Real is a path made absolute and followed through its links, if it exists.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return path
}

// Content returns a file's new content, if the draft changes it.
func (d *Draft) Content(path string) ([]byte, bool) {
	if len(d.files) == 0 {
		return nil, false
	}
	f, ok := d.files[Real(path)]
	return f.after, ok
}

// Write adds a step that replaces or creates a file. The content is based on
// from, which is nil for a new file.
func (d *Draft) Write(path string, from, content []byte) {
	key := Real(path)
	f, seen := d.files[key]
	if !seen {
		_, err := os.Lstat(path)
		f = file{path: path, before: from, created: errors.Is(err, fs.ErrNotExist)}
	}
	f.after = content
	d.files[key] = f
	if last := len(d.steps) - 1; last >= 0 && d.steps[last].path == f.path && d.steps[last].to == "" {
		d.steps = d.steps[:last]
	}
	d.steps = append(d.steps, step{path: f.path, content: content})
}

// Move adds a step that renames a file or a folder.
func (d *Draft) Move(path, to string) { d.steps = append(d.steps, step{path: path, to: to}) }

// Path is where a file will be in the end.
func (d *Draft) Path(path string) string { return moved(path, d.steps) }

// UpdatePaths brings the positions in a text, such as "file:line", up to date with the moves.
func (d *Draft) UpdatePaths(text string) string {
	for _, s := range d.steps {
		if s.to != "" {
			text = strings.NewReplacer(s.path+"/", s.to+"/", s.path+":", s.to+":").Replace(text)
		}
	}
	return text
}

func moved(path string, steps []step) string {
	for _, s := range steps {
		if s.to != "" && Within(path, s.path) {
			return s.to + strings.TrimPrefix(path, s.path)
		}
	}
	return path
}

// Within reports whether path is the other path, or below it.
func Within(path, other string) bool {
	return path == other || strings.HasPrefix(path, other+string(filepath.Separator))
}

// Paths lists, sorted, what the draft writes and moves, by the name it has in the end.
func (d *Draft) Paths() []string {
	var paths []string
	for _, s := range d.steps {
		paths = append(paths, d.Path(s.path))
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
