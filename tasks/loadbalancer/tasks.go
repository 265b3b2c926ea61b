package loadbalancer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
)

const (
	runID   = "load-balancer.run"
	pointID = "load-balancer.kubeconfigs"
)

// startTimeout covers the kubelet's scan for manifests.
const startTimeout = 90 * time.Second

// runTask starts the load balancer, or starts it anew. If the new one fails, the old one comes back.
func (p *planner) runTask(n *node) tasks.Task {
	balancer, files := p.want.Kubernetes.LocalLoadBalancer, n.files(p.want)
	pod := host.Pod{Host: n.Host, Name: balancer.PodName, Program: balancer.PodName}
	others := slices.DeleteFunc(n.manifests(), func(file string) bool { return file == pod.Manifest() })

	watch := &podWatch{pod: pod}
	start := n.Write(files[1])
	if n.Files[pod.Manifest()] != nil {
		start = pod.Replace(files[1].Content)
	}

	task := n.Task(runID, "run "+pod.Name+" for the API servers", n.Write(files[0]), watch.begin, n.Remove(others...), start)
	task.Diff, task.Disruptive = n.Diff(files...), true
	task.Verify = func(ctx context.Context) error {
		err := tasks.Until(ctx, startTimeout, tasks.Sequence(watch.hasStarted, p.answers(n, balancer.Endpoint())))
		return n.WithLog(ctx, err, pod.Log())
	}
	task.Undo = tasks.Sequence(n.Remove(pod.Manifest()), n.Write(n.previous(files[0])...))
	if n.manifests() != nil && n.unanswered == nil {
		task.Undo = tasks.Sequence(task.Undo, tasks.Interruptible(p.awaitAnswer(n, balancer.Endpoint())))
	}
	return task
}

// podWatch counts a pod's starts. Until there is a new one, it is the old container that answers.
type podWatch struct {
	pod    host.Pod
	starts func(context.Context) (int, error)
}

func (w *podWatch) begin(ctx context.Context) (err error) {
	w.starts, err = w.pod.CountStarts(ctx)
	return err
}

func (w *podWatch) hasStarted(ctx context.Context) error {
	switch starts, err := w.starts(ctx); {
	case err != nil:
		return err
	case starts == 0:
		return errors.New("the kubelet has not started " + w.pod.Name)
	// The first start may find the port still taken by the old one.
	case starts > 2:
		return tasks.Hopeless(host.ErrCrashes)
	}
	return nil
}

// previous is what the node had of a load balancer, the configuration first.
func (n *node) previous(config host.File) []host.File {
	var files []host.File
	if config.Content = n.Files[config.Path]; config.Content != nil {
		files = append(files, config)
	}
	for _, file := range n.manifests() {
		files = append(files, host.File{Path: file, Mode: 0o600, Content: n.Files[file]})
	}
	return files
}

func (p *planner) awaitAnswer(n *node, endpoint string) tasks.Action {
	return func(ctx context.Context) error { return tasks.Until(ctx, startTimeout, p.answers(n, endpoint)) }
}

func (p *planner) answers(n *node, endpoint string) tasks.Action {
	return func(ctx context.Context) error {
		if err := p.API.From(n.Host, endpoint).Answers(ctx); err != nil {
			return fmt.Errorf("the API does not answer at %s: %w", endpoint, err)
		}
		return nil
	}
}

// pointTask restarts the kubelet, which leaves its pods running.
func (p *planner) pointTask(n *node, endpoint string, files []string) tasks.Task {
	point := script.SetKubeconfigServer("https://"+endpoint, files...)
	task := n.Task(pointID, "point the administrator's kubeconfig at "+endpoint, n.Run(point))
	task.Guard = p.awaitAnswer(n, endpoint)
	if !slices.Contains(files, host.KubeletKubeconfig) {
		return task
	}
	task.Name, task.Disruptive = "point the kubelet at "+endpoint, true
	task.Do = n.Run(script.Touch(restartMarker), point, script.Systemctl("restart", "kubelet"))
	task.Verify = tasks.Sequence(func(ctx context.Context) error {
		return n.WithLog(ctx, tasks.Until(ctx, startTimeout, n.runsKubelet), script.KubeletLog())
	}, n.Remove(restartMarker))
	return task
}

func (n *node) runsKubelet(ctx context.Context) error {
	running, err := n.CurrentProcesses(ctx, "kubelet")
	if err == nil && len(running) == 0 {
		return errors.New("the kubelet does not run")
	}
	return err
}
