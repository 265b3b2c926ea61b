package loadbalancer

import (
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

// worker is w, in a cluster whose API answers.
type worker struct {
	*testing.T
	*host.Host
	conn    *tasktest.Conn
	want    *spec.Cluster
	request Request
}

func newWorker(t *testing.T) *worker {
	want := tasktest.Want(t, "")
	h, conn := tasktest.Host(want, "w")
	conn.Objects["/version"] = "{}"
	return &worker{t, h, conn, want, Request{Store: artifact.NewStore(artifact.Options{}), API: kubeapi.New(h, "", nil), Workers: true}}
}

// join leaves what a finished run would.
func (w *worker) join() {
	w.Present[host.KubeletKubeconfig] = true
	w.Outputs["kubeconfig servers"] = host.KubeletKubeconfig + ":    server: https://127.0.0.1:6443"
	w.Outputs["processes kubelet"] = "7\x01kubelet\x00\x01"
	for _, f := range (&node{Host: w.Host}).files(w.want) {
		w.Files[f.Path] = f.Content
	}
}

func (w *worker) plan() (*State, Change, error) {
	state := Observe(w.Context(), w.want, []*host.Host{w.Host}, w.request.API, 1)
	change, err := Plan(w.want, state, w.request)
	return state, change, err
}

func (w *worker) plans(ids, problem string) Change {
	w.Helper()
	state, change, err := w.plan()
	tasktest.Check(w.T, err)
	var problems []string
	for _, p := range state.Problems(w.want) {
		problems = append(problems, p.ID)
	}
	if got := tasktest.IDs(slices.Concat(change.Images, change.Plan)); got != ids || strings.Join(problems, " ") != problem {
		w.Errorf("the plan is %q with the problem %q, want %q with %q", got, problems, ids, problem)
	}
	return change
}

func TestNewNode(t *testing.T) {
	w := newWorker(t)
	w.plans("", "")
	w.request.NewNodes = []*host.Host{w.Host}
	change := w.plans("w:load-balancer.image | w:load-balancer.run | w:load-balancer.kubeconfigs", "")
	tasktest.Contains(t, change.Plan[0].Tasks[0].Diff, "+    server 10.0.0.1:6443;\n+    server 10.0.0.2:6443;")

	w.Files["/etc/nginx/nginx.conf"] = []byte("http {}")
	_, _, err := w.plan()
	tasktest.Contains(t, fmt.Sprint(err), "/etc/nginx/nginx.conf is not etcdspray's", "nginx_config_dir")

	clear(w.Files)
	w.Outputs["listeners"] = "0: 00000000:192B"
	_, _, err = w.plan()
	tasktest.Contains(t, fmt.Sprint(err), "port 6443")
}

func TestListFollowsTheControlPlanes(t *testing.T) {
	w := newWorker(t)
	w.join()
	w.plans("", "")

	w.want.Kubernetes.LocalLoadBalancer.Servers = []string{"10.0.0.2:6443"}
	change := w.plans("w:load-balancer.run", "load-balancer-stale")
	if step := change.Plan[0]; step.Limit != 1 || !step.Tasks[0].Disruptive {
		t.Errorf("a running load balancer is restarted without care: %+v", step)
	}
	w.InScope = false
	w.plans("", "load-balancer-stale")

	w.InScope, w.want.Kubernetes.LocalLoadBalancer.Unknown = true, []string{"a"}
	tasktest.Contains(t, fmt.Sprint(w.plans("", "").Warnings), "the address of a is not known")

	w.want = tasktest.Want(t, "loadbalancer_apiserver_type: haproxy")
	w.plans("w:load-balancer.image | w:load-balancer.run", "load-balancer-stale")
}

func TestKubeletThatBypassesIt(t *testing.T) {
	w := newWorker(t)
	w.join()
	w.Outputs["kubeconfig servers"] = host.KubeletKubeconfig + ":    server: https://10.0.0.1:6443"
	tasktest.Check(t, tasks.Runner{}.Run(t.Context(), w.plans("w:load-balancer.kubeconfigs", "load-balancer-stale").Plan))

	w.join()
	w.Present[restartMarker] = true
	w.plans("w:load-balancer.kubeconfigs", "load-balancer-stale")
}

func TestSilentLoadBalancerIsAFault(t *testing.T) {
	w := newWorker(t)
	w.join()
	clear(w.conn.Objects)
	tasktest.Contains(t, fmt.Sprint(w.plans("", "load-balancer-down").Faults), "w: the API does not answer")
}
