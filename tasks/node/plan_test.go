package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/internal/tasktest"
	"github.com/etcdspray/etcdspray/templates"
)

// running is the nodes w, b and a as an inventory without variables has made them, and a run with other variables.
type running struct {
	*testing.T
	want     *spec.Cluster
	observed *State
	request  Request
}

func newRunning(t *testing.T, vars string) *running {
	const version = "kube_version: 1.34.3\n"
	made := tasktest.Want(t, version)
	if !strings.Contains(vars, "kube_version") {
		vars = version + vars
	}
	r := &running{T: t, want: tasktest.Want(t, vars), observed: &State{Nodes: kubeapi.Nodes{}}}
	r.request = Request{
		IsSet: func(_, name string) bool { return strings.Contains(vars, name+":") },
		Store: artifact.NewStore(artifact.Options{}), OldestAPIServer: r.want.Kubernetes.Version,
	}
	for _, name := range []string{"w", "b", "a"} {
		h, _ := tasktest.Host(made, name)
		h.Present[host.KubeletKubeconfig] = true
		h.Files[host.KubeadmKubeletConfig] = templates.KubeletConfig(made.Hosts[name])
		h.Files[host.KubeletFlags] = []byte(`KUBELET_KUBEADM_ARGS="--node-ip=10.0.0.9"`)
		h.Files[containerdConfig], h.Files[unitFile("containerd")] = templates.Containerd(made.Hosts[name])
		var n kubeapi.Node
		n.Metadata.Name, n.Status.Conditions = name, kubeapi.Conditions{{Type: "Ready", Status: "True"}}
		n.Status.NodeInfo.KubeletVersion, n.Status.NodeInfo.ContainerRuntimeVersion = "v1.34.3", "containerd://2.3.4"
		r.observed.Nodes[name] = n
		r.request.Hosts, r.request.API = append(r.request.Hosts, h), kubeapi.New(h, "", nil)
	}
	return r
}

func (r *running) onlyWorker() *host.Host {
	r.request.Hosts = r.request.Hosts[:1]
	return r.request.Hosts[0]
}

func (r *running) plans(ids string, says ...string) {
	r.Helper()
	change, err := Plan(r.want, r.observed, r.request)
	tasktest.Check(r.T, err)
	if got := tasktest.IDs(change.Plan); got != ids {
		r.Errorf("the plan is %q, want %q", got, ids)
	}
	said := []string{fmt.Sprint(change.Differences, change.Remarks)}
	for _, task := range change.Plan.Tasks() {
		said = append(said, task.Diff)
	}
	tasktest.Contains(r.T, strings.Join(said, ""), says...)
}

func TestADefaultChangesNothing(t *testing.T) {
	r := newRunning(t, "")
	r.onlyWorker().Files[host.KubeadmKubeletConfig] = []byte("kind: KubeletConfiguration\nmaxPods: 7\n")
	r.plans("")
}

func TestControlPlanesGoFirstAndAlone(t *testing.T) {
	r := newRunning(t, "kubelet_max_pods: 50")
	r.plans("b:node.restart-kubelet | a:node.restart-kubelet | w:node.restart-kubelet", "- maxPods: 110", "+ maxPods: 50")
	r.request.Hosts[2].Present[host.NodeRestartMarker] = true
	r.plans("a:node.restart-kubelet | b:node.restart-kubelet | w:node.restart-kubelet")
}

func TestWorkerSettings(t *testing.T) {
	const kubelet, containerd = "w:node.restart-kubelet", "w:node.restart-containerd"
	patch := func(kind, content string) string {
		return "kubeadm_patches: [{target: kubeletconfiguration, type: " + kind + ", patch: " + content + "}]"
	}
	for vars, c := range map[string]struct{ ids, says string }{
		"kubelet_custom_flags: [--v=3]":                             {kubelet, "+ --v: 3"},
		"kubelet_cpu_manager_policy: static":                        {"w:node.drain | " + kubelet + " | w:node.uncordon", "static"},
		"kubelet_cgroup_driver: cgroupfs":                           {"", spec.RemedyRejoin},
		"containerd_storage_dir: /data":                             {"", spec.RemedyRejoin},
		"containerd_limit_core: 0":                                  {"", ""},
		"containerd_limit_proc_num: 99":                             {containerd, "+ LimitNPROC: 99"},
		"pod_infra_version: '9'":                                    {containerd, "pause:9"},
		"additional_sysctl: [{name: vm.swappiness, value: 1}]":      {"w:node.files", "vm.swappiness = 1"},
		"kube_version: 1.35.0\nkube_image_repo: registry.k8s.io":    {"", spec.WhyUpgrade},
		patch("merge", "{maxPods: 9}"):                              {"w:node.files | " + kubelet, "+ maxPods: 9"},
		patch("json", "[{op: remove, path: /kubeReserved/cpu}]"):    {"w:node.files | " + kubelet, "- kubeReserved.cpu: 100m"},
		patch("json", "[{op: add, path: /clusterDNS/-, value: x}]"): {"w:node.files", "only for nodes that join"},
	} {
		t.Run(vars, func(t *testing.T) {
			r := newRunning(t, vars)
			r.onlyWorker().Outputs["containerd unit"] = "LimitCORE=0\nLimitNPROC=infinity\nEnvironment=PATH=/bin"
			r.plans(c.ids, c.says)
		})
	}
}

func TestAnothersContainerdWaitsForAdoption(t *testing.T) {
	r := newRunning(t, "containerd_registry_auth: [{registry: r.test, username: u, password: hunter22}]")
	h := r.onlyWorker()
	h.Files[containerdConfig] = []byte("version = 3\n[plugins.'io.containerd.cri.v1.runtime']\nenable_cdi = true\n")
	r.plans("", "etcdspray adopt")
	h.Present[host.AdoptedMarker] = true
	r.plans("w:node.restart-containerd", "+ plugins.io.containerd.cri.v1.images.registry.configs.r.test.auth.password: (not shown)")
}

func TestUpgrade(t *testing.T) {
	checksum := "_binary_checksum: " + strings.Repeat("a", 64) + "\n"
	r := newRunning(t, "kube_version: 1.35.0\nkubeadm"+checksum+"kubectl"+checksum+"kubelet"+checksum)
	r.onlyWorker()
	r.request.Upgrade = true
	r.plans("w:node.drain | w:node.upgrade | w:node.uncordon | w:node.clean-up")

	n := r.observed.Nodes["w"]
	n.Spec.Unschedulable = true
	r.observed.Nodes["w"] = n
	r.plans("w:node.upgrade | w:node.clean-up", "cordoned by somebody else")

	// A run that was cut short has left its own cordon, which any later one takes back.
	n.Metadata.Annotations = map[string]string{cordonAnnotation: "true"}
	r.observed.Nodes["w"] = n
	r.request.OldestAPIServer = spec.Version{Major: 1, Minor: 34}
	r.plans("w:node.uncordon", "never newer than an API server")
}

func TestALeftCordonGoesBeforeTheNextDrain(t *testing.T) {
	checksum := "_binary_checksum: " + strings.Repeat("a", 64) + "\n"
	r := newRunning(t, "kube_version: 1.35.0\nkubeadm"+checksum+"kubectl"+checksum+"kubelet"+checksum)
	r.request.Upgrade, r.request.Hosts = true, r.request.Hosts[:2]
	n := r.observed.Nodes["b"]
	n.Spec.Unschedulable, n.Metadata.Annotations = true, map[string]string{cordonAnnotation: "true"}
	n.Status.NodeInfo.KubeletVersion = "v1.35.0"
	r.observed.Nodes["b"] = n
	const rest = "b:node.uncordon | w:node.drain | w:node.upgrade | w:node.uncordon | w:node.clean-up"
	r.plans(rest)
	r.request.Hosts[1].Present[host.NodeRestartMarker] = true
	r.plans("b:node.restart-kubelet | " + rest)
}

func TestKubespraysFlagsKeepTheirFile(t *testing.T) {
	const before, after = "KUBE_LOG_LEVEL=\"--v=2\"\n", "\nPATH=/bin\n"
	f := flagsFile{variable: "KUBELET_ARGS", content: []byte(before + "KUBELET_ARGS=\"--config=/c \\\n--a 1 --b \\\n --gone=x\"" + after)}
	wanted := []spec.Flag{{Name: "a", Value: "2"}, {Name: "b", Value: "true"}}
	changes := managed.Compare(flagTree(f.flags()), append(flagFields(wanted), managed.Field{Path: []string{"--gone"}}))
	if got, want := string(f.with(changes, wanted)), before+`KUBELET_ARGS="--config=/c --b=true --a=2"`+after; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnitSettings(t *testing.T) {
	got := unitSettings("LimitCORE=0\nEnvironment=PATH=/bin \"NO_PROXY=a, b\" HTTP_PROXY=http://p:1\n")
	if !slices.Equal([]string{got["LimitCORE"], got["NO_PROXY"], got["HTTP_PROXY"]}, []string{"0", "a, b", "http://p:1"}) {
		t.Errorf("got %q", got)
	}
}
