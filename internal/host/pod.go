package host

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
)

// APIServer is the name of the API server's pod, container and process.
const APIServer = "kube-apiserver"

// Pod is a static pod.
type Pod struct {
	Host *Host
	// Name is the manifest's and the pod's; Program is the container's and the process's.
	Name, Program string
	// Owns tells the pod's process from others of the same program. Nil means that there are none.
	Owns func(Process) bool
}

// Manifest is the file that the kubelet runs.
func (p Pod) Manifest() string { return p.Host.Paths.Manifest(p.Name) }

// StoppedManifest is where a stopped pod's manifest waits: the kubelet passes over names that start with a dot.
func (p Pod) StoppedManifest() string {
	return path.Join(p.Host.Paths.KubeManifests, "."+p.Name+".yaml.stopped")
}

// NoDataManifest is where the host itself puts the manifest while the pod's data is missing.
func (p Pod) NoDataManifest() string {
	return path.Join(p.Host.Paths.KubeManifests, "."+p.Name+".yaml.no-data")
}

// Places lists where the manifest may be, the one that counts first.
func (p Pod) Places() []string {
	return []string{p.Manifest(), p.StoppedManifest(), p.NoDataManifest()}
}

// Definition is the manifest among a host's files, wherever it is, or nil.
func (p Pod) Definition(files map[string][]byte) (content []byte, stopped bool) {
	for i, place := range p.Places() {
		if files[place] != nil {
			return files[place], i > 0
		}
	}
	return nil, false
}

// Duplicates lists the other files that define this pod. The kubelet reads every file in the folder,
// whatever its name ends in, and runs just one of them. It takes a query for that folder.
func (p Pod) Duplicates() []string {
	var others []string
	for _, file := range slices.Sorted(maps.Keys(p.Host.Files)) {
		if path.Dir(file) != p.Host.Paths.KubeManifests || file == p.Manifest() || strings.HasPrefix(path.Base(file), ".") {
			continue
		}
		var pod struct {
			Metadata struct{ Name, Namespace string }
		}
		if yaml.Unmarshal(p.Host.Files[file], &pod) == nil && pod.Metadata.Name == p.Name && pod.Metadata.Namespace == "kube-system" {
			others = append(others, file)
		}
	}
	return others
}

// Running lists the pod's processes at this moment.
func (p Pod) Running(ctx context.Context) ([]Process, error) {
	all, err := p.Host.CurrentProcesses(ctx, p.Program)
	return slices.DeleteFunc(all, func(process Process) bool { return p.Owns != nil && !p.Owns(process) }), err
}

// podStopTimeout covers the kubelet's scan for manifests and a pod's grace period.
const podStopTimeout = 90 * time.Second

// Stop renames the manifest, and waits until the process is gone.
func (p Pod) Stop(ctx context.Context) error {
	rename := script.StopPod(p.StoppedManifest(), p.NoDataManifest(), p.Manifest())
	if err := p.Host.Run(rename, script.AwaitPodEnd(p.Name, p.Program))(ctx); err != nil {
		return err
	}
	return tasks.Until(ctx, podStopTimeout, func(ctx context.Context) error {
		running, err := p.Running(ctx)
		if err != nil || len(running) == 0 {
			return tasks.Hopeless(err)
		}
		return errors.Join(fmt.Errorf("the kubelet has not stopped %s", p.Name), p.Host.Run(script.KillPod(running[0].PID))(ctx))
	})
}

// Start runs the manifest that was written since Stop, or else the old one.
func (p Pod) Start(ctx context.Context) error {
	return p.Host.Run(script.StartPod(p.Manifest(), p.StoppedManifest()))(ctx)
}

// Replace has the kubelet run another manifest, also if the pod has been stopped.
func (p Pod) Replace(manifest []byte) tasks.Action {
	return tasks.Sequence(
		p.Host.Write(File{Path: p.StoppedManifest(), Mode: 0o600, Content: manifest}),
		p.Host.Run(script.ReplacePod(p.Manifest(), p.StoppedManifest(), p.Name, p.Program)))
}

// ErrCrashes is for a container that has had to start more often than a sound one does.
var ErrCrashes = errors.New("the container keeps exiting")

// CountStarts returns what tells how often the container has started from now on. It goes by the log files, of which the
// kubelet keeps only the last.
func (p Pod) CountStarts(ctx context.Context) (func(context.Context) (int, error), error) {
	seen := map[string]bool{}
	look := func(ctx context.Context) error {
		files, err := p.Host.Ask(ctx, script.PodLogFiles(p.Name, p.Program))
		for file := range strings.FieldsSeq(files) {
			seen[file] = true
		}
		return err
	}
	err := look(ctx)
	before := len(seen)
	return func(ctx context.Context) (int, error) {
		err := look(ctx)
		return len(seen) - before, err
	}, err
}

// WatchCrashes returns a check that fails once the container has had to start twice from now on.
func (p Pod) WatchCrashes(ctx context.Context) (tasks.Action, error) {
	starts, err := p.CountStarts(ctx)
	return func(ctx context.Context) error {
		n, err := starts(ctx)
		if n > 1 {
			return ErrCrashes
		}
		return err
	}, err
}

// Log prints the end of the container's log, or the kubelet's if there is none.
func (p Pod) Log() script.Script { return script.PodLog(p.Name, p.Program) }
