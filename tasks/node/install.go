package node

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// programs are in the order of installation.
var programs = []string{"runc", "containerd", "crictl", "cni", "kubelet", "kubeadm", "kubectl"}

// cniMarker is the plugin by which the others are judged to be there.
const cniMarker = cniDir + "/loopback"

func isInstalled(h *host.Host, program string) bool {
	if program == "cni" {
		return h.Exists(cniMarker)
	}
	return slices.Contains(strings.Fields(h.Outputs["programs"]), program)
}

func install(h *host.Host, n *spec.Node, needs Needs, store *artifact.Store) ([]tasks.Task, error) {
	var all []tasks.Task
	for _, program := range programs {
		f, wanted := n.Files[program]
		forKubernetes := program == "cni" || program == "kubeadm" || program == "kubectl"
		if !wanted || isInstalled(h, program) || forKubernetes && !needs.Kubernetes {
			continue
		}
		if err := store.Check(f); err != nil {
			return nil, fmt.Errorf("%s lacks %s: %w", h.Name, program, err)
		}
		all = append(all, installTask(h, program, f, store))
	}
	return all, nil
}

func installTask(h *host.Host, program string, f spec.File, store *artifact.Store) tasks.Task {
	id := "node.install-" + program
	switch program {
	case "cni":
		return unpackTask(h, id, f, store, cniMarker)
	case "containerd", "crictl":
		return unpackTask(h, id, f, store, h.Paths.Program(program))
	}
	return h.InstallTask(id, store, f, false, func(string) string { return h.Paths.Program(program) })
}

// unpackTask puts an archive's programs beside the one by which a later run judges. That one gets its name last.
func unpackTask(h *host.Host, id string, f spec.File, store *artifact.Store, last string) tasks.Task {
	dir, lastName := path.Split(last)
	staged := path.Join(dir, "."+lastName+".new")
	task := h.InstallTask(id, store, f, true, func(name string) string {
		if name == lastName {
			return staged
		}
		return path.Join(dir, name)
	})
	task.Do = tasks.Sequence(task.Do, h.Run(script.Command("mv", staged, last), script.Command("sync", dir)))
	return task
}
