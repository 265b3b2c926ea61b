package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/tasks"
)

// File is a small file for a host.
type File struct {
	Path         string
	Mode         fs.FileMode
	Owner, Group string
	Content      []byte
	// Secret keeps the content out of diffs.
	Secret bool
}

// Changed keeps the files whose content is not on the host yet.
func (s Snapshot) Changed(files ...File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return bytes.Equal(s.Files[f.Path], f.Content) })
}

// RepairModes gives files back their mode and their owner, where the host has others. It writes none, so nothing restarts.
func (h *Host) RepairModes(files ...File) []tasks.Task {
	var script, diff strings.Builder
	for _, f := range files {
		have, exists := h.Modes[f.Path]
		owner := cmp.Or(f.Owner, "root")
		if !exists || have.Perm == f.Mode && have.Owner == owner {
			continue
		}
		script.WriteString(Sh("chown %[1]s %[3]s; chmod %[2]s %[3]s\n", owner+":"+cmp.Or(f.Group, "0"), fmt.Sprintf("%04o", uint32(f.Mode)), f.Path))
		fmt.Fprintf(&diff, "-%s %04o %s\n+%[1]s %04[4]o %s\n", f.Path, uint32(have.Perm), have.Owner, uint32(f.Mode), owner)
	}
	if script.Len() == 0 {
		return nil
	}
	task := h.Task("repair the mode and the owner of files", h.Run(script.String()))
	task.Diff = diff.String()
	return []tasks.Task{task}
}

// Diff shows how writing the files would change the host.
func (s Snapshot) Diff(files ...File) string {
	var diff strings.Builder
	for _, f := range s.Changed(files...) {
		if f.Secret {
			fmt.Fprintf(&diff, "+++ %s (not shown)\n", f.Path)
			continue
		}
		diff.WriteString(udiff.Unified(f.Path, f.Path, string(s.Files[f.Path]), string(f.Content)))
	}
	return diff.String()
}

// Write is the action that writes files, each atomically.
func (h *Host) Write(files ...File) tasks.Action {
	return func(ctx context.Context) error {
		if len(files) == 0 {
			return nil
		}
		uploads := make([]remote.File, len(files))
		for i, f := range files {
			uploads[i] = remote.File{Path: f.Path, Mode: f.Mode, Owner: f.Owner, Group: f.Group, Content: bytes.NewReader(f.Content)}
		}
		return h.Conn.WriteFiles(ctx, uploads...)
	}
}

// WriteTask is the task that writes files, with their diff, and then does more.
func (h *Host) WriteTask(name string, files []File, then ...tasks.Action) tasks.Task {
	task := h.Task(name, h.Write(files...), tasks.Sequence(then...))
	task.Diff = h.Diff(files...)
	return task
}

// Upload is a large file on the controller, and where it goes.
type Upload struct{ From, To string }

// Upload streams files to the host, each atomically.
func (h *Host) Upload(ctx context.Context, mode fs.FileMode, uploads ...Upload) error {
	files := make([]remote.File, len(uploads))
	for i, u := range uploads {
		f, err := os.Open(u.From)
		if err != nil {
			return err
		}
		defer f.Close()
		files[i] = remote.File{Path: u.To, Mode: mode, Content: f}
	}
	return h.Conn.WriteFiles(ctx, files...)
}

// Remove is the action that deletes files which hold no data.
func (h *Host) Remove(paths ...string) tasks.Action {
	if len(paths) == 0 {
		return nil
	}
	return h.Run("rm -f " + Words(paths...))
}

// Touch is the script that sets a marker file.
func Touch(marker string) string { return Sh("mkdir -p %s; : >%s\n", path.Dir(marker), marker) }

// RestartMarker is there while a process runs with older files than those on disk. A reboot clears it, rightly.
func RestartMarker(name string) string { return "/run/etcdspray/" + name + ".restart" }

// MoveAside is the script that renames paths, so that nothing is ever deleted.
func MoveAside(stamp string, paths ...string) string {
	return "for f in " + Words(paths...) + Sh(`; do if [ -e "$f" ] || [ -L "$f" ]; then mv -T "$f" "$f".aside-%s; fi; done`+"\n", stamp)
}
