package addons

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/internal/tasktest"
)

const flannel = "kube_network_plugin: flannel\n"

// cluster is an API server that a test fills with objects.
type cluster struct {
	*testing.T
	*tasktest.Conn
	want    *spec.Cluster
	request Request
}

func newCluster(t *testing.T, vars string) *cluster {
	want := tasktest.Want(t, vars)
	h, conn := tasktest.Host(want, "a")
	for _, path := range []string{daemonSetsPath, deploymentsPath, servicesPath, kubeapi.NodesPath} {
		conn.Objects[path] = list()
	}
	return &cluster{t, conn, want, Request{
		Parts: Parts{true, true, true, true}, Store: artifact.NewStore(artifact.Options{}), API: kubeapi.New(h, "127.0.0.1:6443", nil),
		Nodes: []*host.Host{h}, InScope: func(string) bool { return true },
	}}
}

func list(items ...string) string { return `{"items": [` + strings.Join(items, ",") + `]}` }

func object(name, manager, rest string) string {
	return fmt.Sprintf(`{"metadata": {"name": %q, "namespace": "kube-system", "managedFields": [{"manager": %q}]} %s}`, name, manager, rest)
}

func resources(namespaced bool, kinds ...string) string {
	var all []string
	for _, kind := range kinds {
		all = append(all, fmt.Sprintf(`{"kind": %q, "name": "%ss", "namespaced": %t}`, kind, strings.ToLower(kind), namespaced))
	}
	return `{"resources": [` + strings.Join(all, ",") + `]}`
}

const (
	mountsCNI = `, "spec": {"template": {"spec": {"volumes": [{"hostPath": {"path": "/etc/cni/net.d"}}]}}}`
	isReady   = `, "status": {"conditions": [{"type": "Ready", "status": "True"}], "readyReplicas": 2}`
)

func (c *cluster) record(name string, variables map[string]string, finished bool) {
	values, err := json.Marshal(variables)
	tasktest.Check(c.T, err)
	c.Objects[recordPath(name)] = fmt.Sprintf(`{"data": {"variables": %q, "finished": "%t"}}`, values, finished)
}

// install leaves what a finished run would.
func (c *cluster) install() {
	c.record(networkRecord, c.want.Kubernetes.Network.Variables, true)
	c.record(dnsRecord, c.want.Kubernetes.DNS.Variables, true)
	c.Objects[kubeapi.NodesPath] = list(object("a", "kubelet", isReady))
	c.Objects[daemonSetsPath] = list(object("kube-flannel-ds", "etcdspray", mountsCNI))
	c.Objects[deploymentsPath] = list(object("coredns", "etcdspray", isReady))
	c.Objects[servicesPath] = list(object("coredns", "etcdspray", ""))
	c.Objects[kubeapi.ConfigMapPath("kube-system", "coredns")] = object("coredns", "etcdspray", "")
}

func (c *cluster) observe() *State {
	state, err := Observe(c.Context(), c.want.Kubernetes, c.request.API)
	tasktest.Check(c.T, err)
	return state
}

func (c *cluster) plans(ids string, says ...string) Change {
	c.Helper()
	change, err := Plan(c.want, c.observe(), c.request)
	tasktest.Check(c.T, err)
	if got := tasktest.IDs(slices.Concat(change.Images, change.Plan)); got != ids {
		c.Errorf("the plan is %q, want %q", got, ids)
	}
	tasktest.Contains(c.T, fmt.Sprint(change.Warnings, change.Differences), says...)
	return change
}

const installsAll = "a:network.install | a:network.wait | a:dns.install | a:dns.wait"

func TestNewCluster(t *testing.T) {
	newCluster(t, flannel).plans(installsAll)
	newCluster(t, "dns_mode: none").plans("")

	// Without a network, nothing can be awaited.
	c := newCluster(t, "upstream_dns_servers: [192.0.2.1]")
	c.Objects["/api/v1"] = resources(true, "ConfigMap", "ServiceAccount", "Service")
	c.Objects["/apis/apps/v1"] = resources(true, "Deployment")
	c.Objects["/apis/rbac.authorization.k8s.io/v1"] = resources(false, "ClusterRole", "ClusterRoleBinding")
	tasktest.Check(t, tasks.Runner{}.Run(t.Context(), c.plans("a:dns.install").Plan))
	tasktest.Contains(t, c.Sent[0], "/api/v1/namespaces/kube-system/configmaps/etcdspray-dns ", `finished: "false"`)
	tasktest.Contains(t, fmt.Sprint(c.Sent), `clusterIP: "10.233.0.3"`, "forward . 192.0.2.1 {", "k8s.io/v1/clusterroles/system:coredns ")
	tasktest.Contains(t, c.Sent[len(c.Sent)-1], `"finished":"true"`)
}

func TestInstalledCluster(t *testing.T) {
	c := newCluster(t, flannel)
	c.install()
	c.plans("")
	if problems := c.observe().Problems(c.want.Kubernetes); problems != nil {
		t.Error(problems)
	}

	c.request.NewNodes = c.request.Nodes
	tasktest.Check(t, tasks.Runner{}.Run(t.Context(), c.withPods().plans("a:network.wait").Plan))
	c.request.NewNodes = nil

	c.want = tasktest.Want(t, flannel+"flannel_backend_type: host-gw\ndns_memory_limit: 1Gi\ncoredns_svc_name: other")
	change := c.plans("a:dns.install", "cannot change flannel_backend_type from vxlan", "a Service keeps its name")
	tasktest.Contains(t, change.Plan[0].Tasks[0].Diff, "-dns_memory_limit: 300Mi", "+dns_memory_limit: 1Gi")

	c.want = tasktest.Want(t, "kube_network_plugin: calico")
	c.plans("", "the pod network, which is flannel", spec.RemedyUndo)

	c.want = tasktest.Want(t, flannel+"flannel_interface: eth1")
	if update := c.plans("a:network.install").Plan[0].Tasks[0]; !update.Disruptive || update.Undo == nil {
		t.Errorf("%q is not disruptive, or cannot be rolled back", update.Name)
	}
}

func (c *cluster) withPods(pods ...string) *cluster {
	c.Objects[podsPath("kube-system")] = list(pods...)
	return c
}

func TestUnfinishedAndDeleted(t *testing.T) {
	c := newCluster(t, flannel)
	c.install()
	c.record(networkRecord, c.want.Kubernetes.Network.Variables, false)
	c.plans("a:network.install | a:network.wait")

	c.install()
	c.Objects[daemonSetsPath], c.Objects[servicesPath] = list(), list()
	c.plans(installsAll)
	tasktest.Contains(t, fmt.Sprint(c.observe().Problems(c.want.Kubernetes)), "network-missing", "dns-missing")

	c.install()
	c.Objects[deploymentsPath] = list(object("coredns", "etcdspray", ""))
	c.plans("", "no pod of CoreDNS is ready")
}

func TestOthersAddonsAreLeftAlone(t *testing.T) {
	for path, theirs := range map[string]string{
		daemonSetsPath:    list(object("cilium", "helm", mountsCNI)),
		kubeapi.NodesPath: list(object("a", "kubelet", isReady)),
	} {
		c := newCluster(t, flannel)
		c.Objects[path] = theirs
		c.plans("a:dns.install | a:dns.wait", "does not touch a pod network", "kube_network_plugin")
	}
	for path, theirs := range map[string]string{
		deploymentsPath: list(object("coredns", "kubeadm", "")),
		servicesPath:    list(object("names", "helm", `, "spec": {"clusterIP": "10.233.0.3"}`)),
		kubeapi.ConfigMapPath("kube-system", "coredns"): object("coredns", "kubectl", ""),
	} {
		c := newCluster(t, "")
		c.Objects[path] = theirs
		c.plans("", "does not touch a DNS")
	}
}

func TestTagsLimitAndBundle(t *testing.T) {
	c := newCluster(t, flannel)
	c.request.DNS = false
	c.plans("a:network.install | a:network.wait")

	c = newCluster(t, flannel)
	c.request.API.Host.InScope = false
	c.plans("", "--limit")

	c = newCluster(t, flannel)
	c.request.Store.Bundle = &artifact.Bundle{}
	c.plans("", "the pod network is left out", "CoreDNS is left out")
	image := c.want.Kubernetes.DNS.Image
	c.request.Store.Bundle.Images = []artifact.Entry{{Source: image.String(), Arch: image.Arch}}
	c.plans("a:addons.images | a:dns.install")
}

func TestLabelsAndTaints(t *testing.T) {
	c := newCluster(t, "dns_mode: none\nnode_labels: {disk: ssd}\nnode_taints: [team=b:NoSchedule, old-]")
	node := object("w", "kubelet", `, "spec": {"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"},
		{"key": "old", "effect": "NoExecute"}, {"key": "theirs", "effect": "NoSchedule"}]}`)
	c.Objects[kubeapi.NodesPath], c.Objects[kubeapi.NodesPath+"/w"] = list(node), node
	tasktest.Check(t, tasks.Runner{}.Run(t.Context(), c.plans("a:nodes.metadata").Plan))
	tasktest.Contains(t, c.Sent[0], `"labels":{"disk":"ssd"}`,
		`"taints":[{"key":"theirs","effect":"NoSchedule"},{"key":"team","value":"b","effect":"NoSchedule"}]`)

	c.request.InScope = func(name string) bool { return name != "w" }
	c.plans("")
}

func TestPodsSayWhy(t *testing.T) {
	c := newCluster(t, flannel)
	c.install()
	c.Objects[podsPath("kube-system")+"/crash/log"] = "no route\n"
	c.Objects["/api/v1/namespaces/kube-system/events"] = list(`{"message": "no sandbox"}`)
	onA := func(container string) string {
		return `, "spec": {"nodeName": "a"}, "status": {"containerStatuses": [` + container + `]}`
	}
	for _, test := range []struct {
		name, rest, why string
		stuck           bool
	}{
		{"pull", onA(`{"state": {"waiting": {"reason": "ErrImagePull", "message": "denied"}}}`), "on a: ErrImagePull: denied", true},
		{"crash", onA(`{"restartCount": 4}`), "last log lines:\n    no route", true},
		{"slow", onA(`{"state": {"waiting": {"reason": "ContainerCreating"}}}`), "ContainerCreating: no sandbox", false},
	} {
		c.withPods(object(test.name, "kubelet", test.rest))
		pods, err := checkNetwork(t.Context(), c.request.API, func(kubeapi.Node) bool { return true })
		if err == nil || len(pods) != 1 || isStuck(t.Context(), c.request.API, pods[0]) != test.stuck {
			t.Fatalf("%s: %v, %+v", test.name, err, pods)
		}
		tasktest.Contains(t, describe(t.Context(), c.request.API, pods[0]).Error(), "kube-system/"+test.name, test.why)
	}
}

func TestOldDNSPodsMustStop(t *testing.T) {
	c := newCluster(t, "")
	c.Objects[deploymentsPath+"/coredns"] = object("coredns", "etcdspray", isReady)
	const terminating = `{"metadata": {"name": "old", "namespace": "kube-system", "deletionTimestamp": "2026-01-01T00:00:00Z"}`
	c.withPods(object("new", "kubelet", isReady), terminating+isReady+"}")
	_, err := checkDNS(t.Context(), c.request.API, c.want.Kubernetes.DNS)
	tasktest.Contains(t, fmt.Sprint(err), "the old pod kube-system/old")

	c.withPods(object("new", "kubelet", isReady), terminating+"}")
	deployment := kubeapi.Workload{Metadata: kubeapi.Metadata{Namespace: "kube-system"}}
	tasktest.Check(t, checkOldPodsStopped(t.Context(), c.request.API, deployment))
}
