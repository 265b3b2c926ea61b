package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

const (
	cpuManagerState = "/var/lib/kubelet/cpu_manager_state"
	// reportTimeout lets the host's own API server or load balancer come back, if it restarts with the kubelet.
	reportTimeout = 4 * time.Minute
)

// update restarts one node's kubelet with other files or programs. If the node does not report back, it gets the old ones.
type update struct {
	*host.Host
	want   *spec.Host
	object kubeapi.Node
	api    *kubeapi.Client

	files []host.File
	diff  string
	// kubeletConfig is the configuration as it is to be, and flags the changes to the command line.
	kubeletConfig                        *yaml.Node
	flags                                managed.Changes
	programs                             []string
	restartsContainerd, resetsCPUManager bool
	// hasOtherAPIServers holds if the API would outlive a kubelet that does not start its pods again.
	hasOtherAPIServers bool

	// The fields below are from just before the last restart.
	readyPods []string
	restarted time.Time
}

func (u *update) isPending() bool { return u.Exists(host.NodeRestartMarker) }

func (u *update) upgradesKubelet() bool { return slices.Contains(u.programs, "kubelet") }

func (u *update) drains() bool {
	return u.upgradesKubelet() || slices.Contains(u.programs, "containerd") || u.resetsCPUManager
}

func (u *update) task() tasks.Task {
	id, name := "node.restart-kubelet", "restart the kubelet with the inventory's settings"
	mark := script.Touch(host.NodeRestartMarker)
	if u.restartsContainerd {
		id, name = "node.restart-containerd", "restart containerd and the kubelet with the inventory's settings"
		mark = script.Join(mark, script.Touch(host.ContainerdRestartMarker))
	}
	var swap, swapBack script.Script
	if u.programs != nil {
		var dirs, named []string
		for _, program := range u.programs {
			dirs = append(dirs, u.staged(program))
			if program != "kubeadm" && program != "kubectl" {
				named = append(named, program+" to "+u.want.Node.Versions[program].String())
			}
		}
		info := u.object.Status.NodeInfo
		before := fmt.Sprint("before-", versionIn(info.KubeletVersion), "-", versionIn(info.ContainerRuntimeVersion))
		keep := path.Join(u.Paths.Staging(), before)
		swap, swapBack = script.SwapPrograms(keep, u.Paths.Bin, dirs...), script.SwapProgramsBack(keep, u.Paths.Bin)
		id, name = "node.upgrade", "upgrade "+strings.Join(named, " and ")
	}
	restored := host.PathsOf(u.files)
	if u.upgradesKubelet() {
		restored = spec.Unique(restored, []string{host.KubeletFlags, host.KubeadmKubeletConfig})
	}
	done := u.Remove(host.NodeRestartMarker, host.ContainerdRestartMarker)

	task := u.Task(id, name, u.notePods, u.Run(mark), u.Write(u.files...), u.runKubeadm, u.Run(swap), u.restart)
	task.Disruptive, task.Diff = true, u.diff
	task.Verify = tasks.Sequence(u.awaitReport(u.isAsWanted), u.awaitControlPlane, done, u.awaitPods)
	task.Undo = tasks.Sequence(u.Restore(restored...), u.Run(swapBack), u.restart)
	if u.object.Reports() {
		task.Undo = tasks.Sequence(task.Undo, tasks.Interruptible(tasks.Sequence(u.awaitReport(nil), u.awaitControlPlane)), done)
	}
	return task
}

// runKubeadm has the new kubeadm bring the kubelet's files up to date for its version.
func (u *update) runKubeadm(ctx context.Context) error {
	if !u.upgradesKubelet() {
		return nil
	}
	const dir = "/run/etcdspray/kubelet-patches"
	args := []string{"upgrade", "node", "--skip-phases=preflight,control-plane"}
	if u.want.Node.Version.AtLeast(1, 32, 0) {
		args[2] += ",addon"
	}
	if u.kubeletConfig != nil {
		patch, err := ownConfigPatch(u.kubeletConfig, u.want.Node)
		if err == nil {
			err = u.Write(host.File{Path: dir + "/" + spec.KubeletTarget + "+json.json", Mode: 0o600, Content: patch})(ctx)
		}
		if err != nil {
			return err
		}
		args = append(args, "--patches", dir)
	}
	kubeadm := script.KubeadmAt(path.Join(u.staged("kubeadm"), "kubeadm"), reportTimeout, args...)
	return tasks.Retry(2, u.Run(kubeadm, script.RemoveDirectory(dir)))(ctx)
}

// restart notes the host's own time, since that is the one in its kubelet's reports.
func (u *update) restart(ctx context.Context) error {
	var restarts []script.Script
	if u.restartsContainerd {
		containerd := u.Run(script.DaemonReload(), script.Systemctl("restart", "containerd"))
		if err := u.WithLog(ctx, containerd(ctx), script.UnitLog("containerd")); err != nil {
			return err
		}
	}
	now, err := u.Ask(ctx, script.Command("date", "-u", "+%Y-%m-%dT%H:%M:%SZ"))
	if err == nil {
		u.restarted, err = time.Parse(time.RFC3339, now)
	}
	if err != nil {
		return err
	}
	if u.resetsCPUManager {
		restarts = []script.Script{script.Systemctl("stop", "kubelet"), script.Remove(cpuManagerState)}
	}
	kubelet := script.Systemctl("restart", "kubelet")
	if u.changesMinor() && u.object.IsControlPlane() && u.hasOtherAPIServers {
		kubelet = script.RestartKubeletWithPods()
	}
	return u.Run(append(restarts, kubelet)...)(ctx)
}

func (u *update) changesMinor() bool {
	return u.upgradesKubelet() && versionIn(u.object.Status.NodeInfo.KubeletVersion).Minor != u.want.Node.Versions["kubelet"].Minor
}

// awaitReport waits until the new kubelet has told the API that the node is as ready as it was. check may be nil.
func (u *update) awaitReport(check func(context.Context, kubeapi.Node) error) tasks.Action {
	return func(ctx context.Context) error {
		var first string
		err := tasks.Until(ctx, reportTimeout, func(ctx context.Context) error {
			pid, err := u.Ask(ctx, script.Systemctl("show", "kubelet", "-p", "MainPID", "--value"))
			if err != nil {
				return err
			}
			if first = cmp.Or(first, pid); pid == "0" || pid != first {
				return tasks.Hopeless(errors.New("the kubelet has exited"))
			}
			n, err := kubeapi.Get[kubeapi.Node](ctx, u.api, kubeapi.NodePath(u.object.Metadata.Name))
			if err = cmp.Or(err, u.hasReported(n)); err != nil || check == nil {
				return err
			}
			return check(ctx, n)
		})
		return u.WithLog(ctx, err, script.KubeletLog())
	}
}

func (u *update) hasReported(n kubeapi.Node) error {
	ready := n.Status.Conditions.Of("Ready")
	heartbeat, _ := time.Parse(time.RFC3339, ready.LastHeartbeatTime)
	// A kubelet's first reports say that it has yet to look at its runtime and its pods.
	hasStarted := !strings.Contains(ready.Message, "container runtime is down") && !strings.Contains(ready.Message, "yet")
	switch {
	case heartbeat.Before(u.restarted) || !n.Reports():
		return errors.New("the kubelet has not reported to the API")
	case !n.Status.Conditions.IsReady() && (u.object.Status.Conditions.IsReady() || !hasStarted):
		return errors.New("the node is not Ready: " + ready.Message)
	}
	return nil
}

func (u *update) isAsWanted(ctx context.Context, n kubeapi.Node) error {
	for program, says := range map[string]string{
		"kubelet": n.Status.NodeInfo.KubeletVersion, "containerd": n.Status.NodeInfo.ContainerRuntimeVersion,
	} {
		if slices.Contains(u.programs, program) && versionIn(says) != u.want.Node.Versions[program] {
			return fmt.Errorf("the node still reports %s; see which %s its unit starts", says, program)
		}
	}
	running, err := u.CurrentProcesses(ctx, "kubelet")
	if err != nil || len(running) == 0 {
		return cmp.Or(err, errors.New("the kubelet does not run"))
	}
	for _, c := range u.flags {
		has := running[0].Flag(strings.TrimPrefix(c.Name(), "--"))
		if c.Value != nil && (has == "" || !strings.HasSuffix(c.Value.Value, has)) {
			return tasks.Hopeless(fmt.Errorf("the kubelet runs with another %s; remove it from its unit or /etc/default/kubelet", c.Name()))
		}
	}
	return nil
}
