package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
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

// ConfigFiles are for root alone if they hold a secret.
func ConfigFiles(all ...spec.ConfigFile) []File {
	files := make([]File, len(all))
	for i, f := range all {
		files[i] = File{Path: f.Path, Mode: 0o644, Content: f.Content, Secret: f.Secret}
		if f.Secret {
			files[i].Mode = 0o600
		}
	}
	return files
}

// Changed keeps the files whose content is not on the host yet.
func (s Snapshot) Changed(files ...File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return bytes.Equal(s.Files[f.Path], f.Content) })
}

// RepairModes gives files back their mode and their owner, where the host has others. It writes none, so nothing restarts.
func (h *Host) RepairModes(id string, files ...File) []tasks.Task {
	var repairs []script.Script
	var diff strings.Builder
	for _, f := range files {
		have, exists := h.Modes[f.Path]
		owner := cmp.Or(f.Owner, "root")
		if !exists || have.Perm == f.Mode && have.Owner == owner {
			continue
		}
		repairs = append(repairs, script.Command("chown", owner+":"+cmp.Or(f.Group, "0"), f.Path),
			script.Command("chmod", Octal(f.Mode), f.Path))
		fmt.Fprintf(&diff, "-%s %s %s\n+%[1]s %[4]s %s\n", f.Path, Octal(have.Perm), have.Owner, Octal(f.Mode), owner)
	}
	if repairs == nil {
		return nil
	}
	task := h.Task(id+".modes", "repair the mode and the owner of files", h.Run(repairs...))
	task.Diff = diff.String()
	return []tasks.Task{task}
}

// Octal spells a mode as chmod takes it.
func Octal(mode fs.FileMode) string { return fmt.Sprintf("%04o", uint32(mode)) }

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

// Restore is the action that puts files back as they were observed, and deletes those that were not there.
func (h *Host) Restore(paths ...string) tasks.Action {
	var files []File
	var absent []string
	for _, path := range paths {
		if content := h.Files[path]; content == nil {
			absent = append(absent, path)
		} else {
			files = append(files, h.Edited(path, content))
		}
	}
	return tasks.Sequence(h.Write(files...), h.Remove(absent...))
}

// Edited is an observed file with other content, and the mode that it has.
func (s Snapshot) Edited(path string, content []byte) File {
	return File{Path: path, Mode: cmp.Or(s.Modes[path].Perm, 0o600), Content: content}
}

// PathsOf lists the files' paths.
func PathsOf(files []File) []string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = f.Path
	}
	return paths
}

// WriteTask is the task that writes files, with their diff, and then does more.
func (h *Host) WriteTask(id, name string, files []File, then ...tasks.Action) tasks.Task {
	task := h.Task(id, name, h.Write(files...), tasks.Sequence(then...))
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
func (h *Host) Remove(paths ...string) tasks.Action { return h.Run(script.Remove(paths...)) }

// RestartMarker is there while a process runs with older files than those on disk. A reboot clears it, rightly.
func RestartMarker(name string) string { return "/run/etcdspray/" + name + ".restart" }
