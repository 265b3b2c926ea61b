package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// InstallTask downloads a file on the controller, and puts programs from it on the host.
// place gives each program's path on the host, or "" to leave it out; a file that is no archive is the program "".
func (h *Host) InstallTask(store *artifact.Store, f artifact.File, archive bool, place func(program string) string) tasks.Task {
	var uploads []Upload
	task := h.Task("install "+f.Name, func(ctx context.Context) error { return h.Upload(ctx, 0o755, uploads...) })
	task.Prepare = func(ctx context.Context) error {
		if !archive {
			local, err := store.Fetch(ctx, f)
			uploads = []Upload{{local, place("")}}
			return err
		}
		dir, err := store.Unpack(ctx, f)
		if err != nil {
			return err
		}
		programs, err := os.ReadDir(dir)
		for _, program := range programs {
			if to := place(program.Name()); to != "" {
				uploads = append(uploads, Upload{filepath.Join(dir, program.Name()), to})
			}
		}
		if err == nil && len(uploads) == 0 {
			err = fmt.Errorf("%s holds none of the programs of %s", f.PublicURL(), f.Name)
		}
		return err
	}
	return task
}

// Engine is a container runtime, as the scripts that get an image into it.
type Engine struct {
	// Inspect prints an image's digests, and fails if it is not there. Both it and Pull find its name in $image.
	Inspect, Pull string
	// Load reads an image archive from standard input.
	Load string
}

// Docker is the engine of the docker type.
func Docker(client string) Engine {
	docker := Words(client)
	return Engine{docker + `image inspect -f '{{.RepoDigests}}' "$image"`, docker + `pull -q "$image"`, docker + "load -q"}
}

// CRI is the kubelet's engine.
func CRI(n *spec.Node, paths spec.Paths) Engine {
	const ctr = "ctr -n k8s.io images "
	crictl := Sh("crictl -r %[1]s -i %[1]s -t 10m ", n.CRISocket)
	either := func(withCrictl, withCtr string) string {
		return "if command -v crictl >/dev/null; then " + withCrictl + "; else " + withCtr + "; fi"
	}
	engine := Engine{
		Inspect: either(crictl+`inspecti "$image"`, ctr+`ls | grep -F "$image "`),
		Pull:    either(crictl+`pull "$image"`, WithProxy(n.Containerd.Proxy)+ctr+`pull --hosts-dir /etc/containerd/certs.d "$image"`),
		Load:    ctr + "import -",
	}
	switch {
	case n.CRISocket == spec.ContainerdSocket || n.Runtime == "containerd":
	case n.Runtime == "docker":
		return Docker(paths.Docker())
	default:
		engine.Load = "podman load"
	}
	return engine
}

// ImageTask gets images onto the host: from the bundle if there is one, and else from their registries.
func (h *Host) ImageTask(store *artifact.Store, engine Engine, images ...artifact.Image) tasks.Task {
	name := fmt.Sprintf("get %d images", len(images))
	if len(images) == 1 {
		name = "get the image " + images[0].Name()
	}
	var prepare, get []tasks.Action
	for _, image := range images {
		if store.Bundle == nil {
			get = append(get, tasks.Retry(store.Retries, h.pull(engine, image)), h.checkDigest(engine, image))
			continue
		}
		prepare = append(prepare, func(context.Context) error {
			_, err := store.ImageArchive(image)
			return err
		})
		get = append(get, func(ctx context.Context) error { return h.load(ctx, store, engine, image) })
	}
	task := h.Task(name, get...)
	task.Prepare = tasks.Sequence(prepare...)
	return task
}

func (h *Host) pull(engine Engine, image artifact.Image) tasks.Action {
	return h.Run(Sh("image=%s\n", image.Name()) + "{ " + engine.Inspect + "; } >/dev/null 2>&1 || { " + engine.Pull + "; }")
}

func (h *Host) checkDigest(engine Engine, image artifact.Image) tasks.Action {
	if image.Digest == "" {
		return nil
	}
	return h.Run(Sh("image=%s\n", image.Name()) + "{ " + engine.Inspect + "; }" +
		Sh(` | grep -q -F %[1]s || { echo "$image does not have the digest" %[1]s >&2; exit 1; }`, image.Digest))
}

func (h *Host) load(ctx context.Context, store *artifact.Store, engine Engine, image artifact.Image) error {
	if _, err := h.Ask(ctx, Sh("image=%s\n", image.Name())+engine.Inspect); err == nil {
		return nil
	}
	archive, err := store.ImageArchive(image)
	if err != nil {
		return err
	}
	f, err := os.Open(archive)
	if err != nil {
		return err
	}
	return errors.Join(h.Exec(ctx, remote.Command{Script: engine.Load, Stdin: f}), f.Close())
}
