package certs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// writer gathers the certificate files to write, host by host.
type writer struct {
	Request
	files map[*host.Host][]file
	// restarts holds the markers to set before the files are written.
	restarts map[*host.Host][]string
	errs     []error
}

func newWriter(r Request) *writer {
	return &writer{Request: r, files: map[*host.Host][]file{}, restarts: map[*host.Host][]string{}}
}

// file makes its content late, so that a plan which is only shown neither makes nor reads a key.
type file struct {
	path, why string
	content   content
}

// content gives nil for a file that turns out to be right.
type content func(context.Context) ([]byte, error)

func known(data []byte) content {
	return func(context.Context) ([]byte, error) { return data, nil }
}

func (w *writer) put(h *host.Host, path, why string, content content) {
	if !w.Want.PKI.Managed {
		w.errs = append(w.errs, fmt.Errorf("%s: %s %s, and with cert_management: none it is yours to supply", h.Name, path, why))
		return
	}
	w.files[h] = append(w.files[h], file{path, why, content})
}

func (w *writer) putPair(at trust.Files, why string, pair func(context.Context) (pki.Pair, error)) {
	w.put(at.Host, at.Cert, why, func(ctx context.Context) ([]byte, error) {
		p, err := pair(ctx)
		return p.Cert, err
	})
	if !w.Want.PKI.Managed {
		return
	}
	w.put(at.Host, at.Key, "", func(ctx context.Context) ([]byte, error) {
		p, err := pair(ctx)
		if err != nil || at.Stored().Fits(pki.Certificates(p.Cert)[0]) {
			return nil, err
		}
		return p.Key, nil
	})
}

func (w *writer) tasks() []tasks.Task {
	var all []tasks.Task
	for _, h := range w.Observed.Hosts {
		if len(w.files[h]) > 0 {
			all = append(all, w.task(h))
		}
	}
	return all
}

func (w *writer) task(h *host.Host) tasks.Task {
	planned := w.files[h]
	files := make([]host.File, len(planned))
	write := func(ctx context.Context) error {
		needed := slices.DeleteFunc(files, func(f host.File) bool { return f.Content == nil })
		return h.Write(h.Changed(needed...)...)(ctx)
	}
	task := h.Task("etcd.certificates", "write certificates", h.Run(w.beforeWriting(h)...), write)
	task.Prepare = func(ctx context.Context) error {
		errs := make([]error, len(planned))
		tasks.Each(0, planned, func(i int, f file) {
			files[i] = w.fileFor(h, f.path)
			files[i].Content, errs[i] = f.content(ctx)
		})
		return errors.Join(errs...)
	}
	var diff strings.Builder
	for _, f := range planned {
		if f.why != "" {
			fmt.Fprintf(&diff, "+++ %s %s\n", f.path, f.why)
		}
	}
	task.Diff = diff.String()
	return task
}

// beforeWriting sets the restart markers, and makes Kubespray's user and directory.
func (w *writer) beforeWriting(h *host.Host) []script.Script {
	var scripts []script.Script
	for _, marker := range w.restarts[h] {
		scripts = append(scripts, script.Touch(marker))
	}
	wanted := w.Want.Hosts[h.Name]
	if wanted.Type == spec.TypeKubeadm {
		return scripts
	}
	scripts = append(scripts, script.AddUser(wanted.Owner))
	dir := wanted.Certs.Dir
	if _, exists := h.Modes[dir]; exists {
		return scripts
	}
	usual := w.usualFile(h, wanted.Certs.CA.Cert)
	return append(scripts,
		script.Command("mkdir", "-p", dir),
		script.Command("chown", usual.Owner+":"+usual.Group, dir),
		script.Command("chmod", "700", dir))
}
