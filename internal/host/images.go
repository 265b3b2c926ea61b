package host

import (
	"context"
	"fmt"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// Docker is the runtime of the docker type.
func Docker(paths spec.Paths) script.Runtime {
	return script.Runtime{Name: "docker", Address: paths.Docker()}
}

// CRI is the kubelet's runtime.
func CRI(n *spec.Node, paths spec.Paths) script.Runtime {
	runtime := script.Runtime{Name: n.Runtime, Address: n.CRISocket, Proxy: script.Proxy(n.Containerd.Proxy)}
	switch {
	case n.CRISocket == spec.ContainerdSocket:
		runtime.Name = "containerd"
	case n.Runtime == "docker":
		return Docker(paths)
	}
	return runtime
}

// ImageTask gets images onto the host: from the bundle if there is one, and else from their registries.
func (h *Host) ImageTask(id string, store *artifact.Store, runtime script.Runtime, images ...artifact.Image) tasks.Task {
	name := fmt.Sprintf("get %d images", len(images))
	if len(images) == 1 {
		name = "get the image " + images[0].Name()
	}
	var prepare, get []tasks.Action
	for _, image := range images {
		if store.Bundle == nil {
			get = append(get, h.pull(store, runtime, image))
			continue
		}
		prepare = append(prepare, func(context.Context) error {
			_, err := store.ImageArchive(image)
			return err
		})
		get = append(get, h.load(store, runtime, image))
	}
	task := h.Task(id, name, get...)
	task.Prepare = tasks.Sequence(prepare...)
	return task
}

func (h *Host) pull(store *artifact.Store, runtime script.Runtime, image artifact.Image) tasks.Action {
	pull := tasks.Retry(store.Retries, h.Run(runtime.PullImage(image.Name())))
	if image.Digest == "" {
		return pull
	}
	return tasks.Sequence(pull, h.Run(runtime.CheckImage(image.Name(), image.Digest)))
}

func (h *Host) load(store *artifact.Store, runtime script.Runtime, image artifact.Image) tasks.Action {
	return func(ctx context.Context) error {
		if _, err := h.Ask(ctx, runtime.InspectImage(image.Name())); err == nil {
			return nil
		}
		archive, err := store.ImageArchive(image)
		if err != nil {
			return err
		}
		return h.FeedFile(ctx, runtime.LoadImage(), archive)
	}
}
