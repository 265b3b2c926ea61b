package node

import (
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/internal/tasktest"
)

const (
	dockersConfig = "# A licence.\n\ndisabled_plugins = [\"cri\"]\n\n#root = \"/var/lib/containerd\"\n"
	debiansConfig = "version = 2\n\n[plugins]\n  [plugins.\"io.containerd.grpc.v1.cri\".cni]\n    bin_dir = \"/usr/lib/cni\"\n"
)

func TestOnlyAnIdleContainerdAsPackagedIsConfigured(t *testing.T) {
	const besideDocker = "container_manager: docker\ncri_socket: " + spec.ContainerdSocket
	config := func(text string) func(*host.Host) {
		return func(h *host.Host) { h.Files[containerdConfig] = []byte(text) }
	}
	for name, test := range map[string]struct {
		vars            string
		change          func(*host.Host)
		task            string
		warns, isOthers bool
	}{
		"Docker's":      {change: config(dockersConfig), task: "node.configure-containerd"},
		"Debian's":      {change: config(debiansConfig), task: "node.configure-containerd"},
		"no file":       {change: func(h *host.Host) { clear(h.Files) }, task: "node.configure-containerd"},
		"beside Docker": {vars: besideDocker, change: config(dockersConfig), task: "node.configure-containerd"},
		"stopped":       {change: func(h *host.Host) { delete(h.Present, socketPath(spec.ContainerdSocket)) }, task: "node.containerd"},
		"edited":        {change: config("root = \"/data\"\n" + dockersConfig), isOthers: true},
		"own unit":      {change: func(h *host.Host) { h.Files[unitFile("containerd")] = []byte("[Unit]") }, isOthers: true},
		"joined":        {change: func(h *host.Host) { h.Present[host.KubeletKubeconfig] = true }, isOthers: true},
		"busy":          {change: func(h *host.Host) { h.Outputs["containers"] = "moby/1" }, warns: true, isOthers: true},
	} {
		t.Run(name, func(t *testing.T) {
			h, want := packagedHost(t, test.vars)
			test.change(h)
			task := containerdsTask(t, h, want)
			if task.ID != test.task {
				t.Errorf("the task is %q, want %q", task.ID, test.task)
			}
			if test.task != "" {
				tasktest.Contains(t, task.Diff, `+  sandbox_image = "`+want.Node.Pause.Name(), `+root = "/var/lib/containerd"`)
			}
			if got := Warnings(h, want); (got != nil) != test.warns {
				t.Errorf("the warnings are %q", got)
			}
			isPause := func(d spec.Difference) bool { return d.What == "its pause image" }
			if got := leftToOthers(h, want); slices.ContainsFunc(got, isPause) != test.isOthers {
				t.Errorf("what is left to others is %v", got)
			}
		})
	}
}

func TestARunThatEndedBeforeTheRestartIsFinished(t *testing.T) {
	h, want := packagedHost(t, "")
	h.Files[containerdConfig] = configFile(want).Content
	if task := containerdsTask(t, h, want); task.ID != "" {
		t.Errorf("a configured containerd gets %s", task.ID)
	}
	h.Present[restartMarker] = true
	tasktest.Contains(t, containerdsTask(t, h, want).ID, "node.configure-containerd")
}

// packagedHost has containerd running as Docker's package leaves it.
func packagedHost(t *testing.T, vars string) (*host.Host, *spec.Host) {
	t.Helper()
	want := tasktest.Want(t, vars)
	h, _ := tasktest.Host(want, "w")
	h.Outputs["programs"] = strings.Join(programs, " ")
	h.Present[cniMarker] = true
	h.Present[host.PackagedUnits("containerd")[0]] = true
	h.Present[socketPath(spec.ContainerdSocket)] = true
	h.Files[containerdConfig] = []byte(dockersConfig)
	return h, want.Hosts[h.Name]
}

func containerdsTask(t *testing.T, h *host.Host, want *spec.Host) tasks.Task {
	t.Helper()
	all, err := Prepare(h, want, Needs{Kubernetes: true}, artifact.NewStore(artifact.Options{}))
	tasktest.Check(t, err)
	for _, task := range all {
		if strings.HasSuffix(task.ID, "containerd") {
			return task
		}
	}
	return tasks.Task{}
}
