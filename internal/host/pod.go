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

	"github.com/etcdspray/etcdspray/tasks"
)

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

// Parked is where a stopped pod's manifest waits: the kubelet passes over names that start with a dot.
func (p Pod) Parked() string {
	return path.Join(p.Host.Paths.KubeManifests, "."+p.Name+".yaml.stopped")
}

// Held is where the host itself puts the manifest while the pod's data is missing.
func (p Pod) Held() string { return path.Join(p.Host.Paths.KubeManifests, "."+p.Name+".yaml.no-data") }

// Places lists where the manifest may be, the one that counts first.
func (p Pod) Places() []string { return []string{p.Manifest(), p.Parked(), p.Held()} }

// Definition is the manifest among a host's files, wherever it is, or nil.
func (p Pod) Definition(files map[string][]byte) (content []byte, parked bool) {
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

// podStopPatience covers the kubelet's scan for manifests and a pod's grace period.
const podStopPatience = 90 * time.Second

// Stop parks the manifest, and waits until the process is gone.
func (p Pod) Stop(ctx context.Context) error {
	park := Sh(`for f in %s %s; do if [ -e "$f" ]; then mv "$f" %s; fi; done`, p.Held(), p.Manifest(), p.Parked())
	if err := p.Host.Run(park)(ctx); err != nil {
		return err
	}
	return tasks.Until(ctx, podStopPatience, func(ctx context.Context) error {
		running, err := p.Running(ctx)
		if err != nil || len(running) == 0 {
			return tasks.Hopeless(err)
		}
		// With no kubelet, nobody else will end the process.
		stop := Sh("systemctl is-active -q kubelet || kill %s || :", running[0].PID)
		return errors.Join(fmt.Errorf("the kubelet has not stopped %s", p.Name), p.Host.Run(stop)(ctx))
	})
}

// Start runs the manifest that was written since Stop, or else the parked one.
func (p Pod) Start(ctx context.Context) error {
	return p.Host.Run(Sh(`if [ -e %[1]s ]; then rm -f %[2]s; else mv %[2]s %[1]s; fi
systemctl is-active -q kubelet || systemctl start kubelet`, p.Manifest(), p.Parked()))(ctx)
}

// logFiles is a pattern that may match a pod whose name is longer, such as etcd-events for etcd.
func (p Pod) logFiles() string {
	script := Sh(`ls -tr /var/log/pods/kube-system_%s-*/%s/*.log 2>/dev/null`, p.Name, p.Program)
	return script + Sh(` | { grep -v -F %s || :; }`, "_"+p.Name+"-events-")
}

// WatchCrashes returns a check that fails once the container has had to start twice from now on.
func (p Pod) WatchCrashes(ctx context.Context) (tasks.Action, error) {
	before, err := p.Host.Ask(ctx, p.logFiles())
	return func(ctx context.Context) error {
		now, err := p.Host.Ask(ctx, p.logFiles())
		fresh := slices.DeleteFunc(strings.Fields(now), func(file string) bool { return strings.Contains(before, file) })
		if len(fresh) > 1 {
			return errors.New("the container keeps exiting")
		}
		return err
	}, err
}

// LogScript prints the end of the container's log, or the kubelet's if there is none.
func (p Pod) LogScript() string {
	return "logs=$(" + p.logFiles() + ` | tail -n 2)
if [ -n "$logs" ]; then tail -q -n 400 $logs | cut -d ' ' -f 4-; else journalctl -u kubelet -n 100 -o cat --no-pager; fi`
}
