package controlplane

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// kubeadmRun is one round of kubeadm init and join.
type kubeadmRun struct {
	comparison
	storage spec.Storage
	// via is the control plane that runs init, or that issues the token.
	via      *host.Host
	endpoint string
	// createToken fills these in while the plan runs.
	token          string
	keys           map[string]string
	componentFiles []host.File
}

// PlanJoin initializes the control plane if there is none, and joins the other newcomers side by side.
// kubeadm touches no etcd member here, so control planes need not take turns.
func PlanJoin(want *spec.Cluster, observed *State, newcomers []*host.Host, storage spec.Storage) (tasks.Plan, error) {
	if len(newcomers) == 0 {
		return nil, nil
	}
	k := &kubeadmRun{comparison: comparison{observed, want}, storage: storage, via: observed.bestControlPlane()}
	if k.via == nil {
		// A first attempt has made keys, which the next must keep.
		hasTried := func(h *host.Host) bool { return h.Exists(unfinishedMarker) && observed.serverOn(h) != nil }
		i := max(0, slices.IndexFunc(newcomers, hasTried))
		k.via = newcomers[i]
		newcomers = slices.Delete(slices.Clone(newcomers), i, i+1)
	}
	k.endpoint = cmp.Or(endpointIn(observed.clusterConfig), want.Kubernetes.LoadBalancer, want.Hosts[k.via.Name].Node.APIEndpoint())

	var plan tasks.Plan
	if observed.Exists() && k.needsOtherEndpoint(newcomers) {
		via := observed.serverOn(k.via)
		moved, err := observed.planEndpoint(via)
		if err != nil {
			return nil, err
		}
		plan, k.endpoint = moved, via.advertised()
	}
	if !observed.Exists() {
		task, err := k.initTask()
		if err != nil {
			return nil, err
		}
		plan.Add(task)
	}
	joins, err := k.planJoins(newcomers)
	plan.Append(joins)
	return plan, err
}

// needsOtherEndpoint holds if kubeadm knows the cluster by a control plane that is down, or by none while another is to join.
// An address that is no control plane's may be a load balancer that the inventory does not know.
func (k *kubeadmRun) needsOtherEndpoint(newcomers []*host.Host) bool {
	if k.Endpoint() == "" {
		return k.clusterConfig != nil && slices.ContainsFunc(newcomers, func(h *host.Host) bool { return k.serverOn(h) != nil })
	}
	hasIt := func(h *spec.Host) bool { return h.Node.APIEndpoint() == k.endpoint }
	isOfControlPlane := k.want.Kubernetes.LocalLoadBalancer != nil || slices.ContainsFunc(k.want.Kubernetes.ControlPlane, hasIt)
	return isOfControlPlane && !k.isReadyAt(k.endpoint)
}

// bestControlPlane is a ready one if possible, and nil if there is none.
func (s *State) bestControlPlane() *host.Host {
	var best *host.Host
	for _, server := range s.established() {
		if server.ready {
			return server.host
		}
		best = server.host
	}
	return best
}

// Config renders a control plane's kubeadm configuration, as it is for a new cluster.
func Config(want *spec.Cluster, h *spec.Host) ([]byte, error) {
	endpoint := cmp.Or(want.Kubernetes.LoadBalancer, want.Kubernetes.ControlPlane[0].Node.APIEndpoint())
	return comparison{&State{}, want}.config(h, endpoint, want.Expected())
}

func (c comparison) config(h *spec.Host, endpoint string, storage spec.Storage) ([]byte, error) {
	return c.configEdit(h, storage).apply(templates.KubeadmConfig(c.want.Kubernetes, h, endpoint))
}

// controlPlaneTask does what init and join have in common, before and after their own actions.
func (k *kubeadmRun) controlPlaneTask(id, name string, h *host.Host, then ...tasks.Action) (tasks.Task, error) {
	wanted := k.want.Hosts[h.Name]
	config, err := k.config(wanted, k.endpoint, k.storage)
	file := host.File{Path: h.Paths.KubeadmConfig(), Mode: 0o640, Content: config}
	files := slices.Concat([]host.File{file}, host.ConfigFiles(k.want.Kubernetes.Files...), patchFiles(k.want.Kubernetes, wanted))
	link := script.LinkPKI(wanted.Paths.KubeCerts, path.Join(wanted.Paths.KubeConfig, "pki"))
	task := h.Task(id, name, h.Write(files...), h.Run(link), tasks.Sequence(then...),
		h.Run(script.LinkKubeconfig(h.Paths.AdminConfig())), finish(h))
	task.Diff = host.Snapshot{}.Diff(files...)
	return task, err
}

func (k *kubeadmRun) initTask() (tasks.Task, error) {
	h, config := k.via, k.via.Paths.KubeadmConfig()
	skip := slices.Concat([]string{"preflight", "etcd"}, k.want.Kubernetes.SkipInitPhases)
	var installKubeProxy tasks.Action
	if local := k.want.Kubernetes.LocalLoadBalancer; local != nil && k.want.Kubernetes.HasKubeProxy() {
		skip = append(skip, "addon/kube-proxy")
		installKubeProxy = k.installKubeProxy(local.Endpoint())
	}
	return k.controlPlaneTask("kubeadm.init", "initialize the control plane", h,
		writeEncryptionKey(h, k.want.Hosts[h.Name], k.want.Kubernetes.Encryption),
		k.preflight(h, "init", config),
		sparingEtcd(h, k.kubeadm(h, "init", "--config", config, "--skip-token-print", "--skip-phases="+strings.Join(skip, ","))),
		installKubeProxy)
}

// installKubeProxy tells kubeadm of another endpoint than the cluster's, since that is the one which it gives to kube-proxy.
func (k *kubeadmRun) installKubeProxy(endpoint string) tasks.Action {
	const file = "/run/etcdspray/kubeadm-kube-proxy.yaml"
	h := k.via
	config := templates.KubeadmConfig(k.want.Kubernetes, k.want.Hosts[h.Name], endpoint)
	return tasks.Sequence(
		h.Write(host.File{Path: file, Mode: 0o600, Content: config}),
		k.kubeadm(h, "init", "phase", "addon", "kube-proxy", "--config", file),
		h.Remove(file))
}

// kubeadm shows the kubelet's log on failure, since that is where most causes are.
func (k *kubeadmRun) kubeadm(h *host.Host, args ...string) tasks.Action {
	run := h.Run(script.Kubeadm(script.Proxy(k.want.Kubernetes.Proxy), k.want.Kubernetes.Timeout, args...))
	return func(ctx context.Context) error { return h.WithLog(ctx, run(ctx), script.KubeletLog()) }
}

const preflightTimeout = 10 * time.Minute

// finish flushes what kubeadm and the kubelet have written, which a loss of power would otherwise leave empty.
func finish(h *host.Host) tasks.Action {
	written := script.Sync(h.Paths.KubeConfig, h.Paths.KubeCerts, host.KubeletFlags, host.KubeadmKubeletConfig,
		"/var/lib/kubelet/instance-config.yaml", path.Dir(host.KubeletClientCertificate))
	return h.Run(written, script.Remove(unfinishedMarker))
}

// HasBegunToJoin reports whether kubeadm has started on a host, whose files and ports are then its own.
func HasBegunToJoin(h *host.Host) bool { return h.HasJoined() || h.Exists(unfinishedMarker) }

// preflight runs once: after it, the host has the very files and ports that it objects to.
func (k *kubeadmRun) preflight(h *host.Host, command, config string) tasks.Action {
	if h.Exists(unfinishedMarker) {
		return nil
	}
	args := []string{command, "phase", "preflight", "--config", config}
	if ignored := k.ignoredChecks(h); len(ignored) > 0 {
		args = append(args, "--ignore-preflight-errors="+strings.Join(ignored, ","))
	}
	return h.Run(script.Kubeadm(script.Proxy(k.want.Kubernetes.Proxy), preflightTimeout, args...), script.Touch(unfinishedMarker))
}

// ignoredChecks adds those that a stacked member, which is there before kubeadm runs, would fail.
func (k *kubeadmRun) ignoredChecks(h *host.Host) []string {
	wanted, m := k.want.Hosts[h.Name], k.want.Main().Member(h.Name)
	ignored := wanted.Node.IgnoredChecks
	if m == nil || wanted.Type != spec.TypeKubeadm || slices.Contains(ignored, "all") {
		return ignored
	}
	dashed := strings.NewReplacer("/", "-").Replace
	return append(slices.Clone(ignored), "Port-2379", "Port-2380", "DirAvailable-"+dashed(m.DataDir),
		"FileAvailable-"+dashed(h.Paths.Manifest("etcd")), "DirAvailable-"+dashed(h.Paths.KubeManifests))
}

// sparingEtcd fails if kubeadm has written etcd's manifest after all, and first puts back what was there.
func sparingEtcd(h *host.Host, kubeadm tasks.Action) tasks.Action {
	manifest := h.Paths.Manifest(spec.MainService.Name)
	return func(ctx context.Context) error {
		before, err := h.Query(ctx, host.Query{Files: []string{manifest}})
		if err != nil {
			return err
		}
		failure := kubeadm(ctx)
		ctx = context.WithoutCancel(ctx)
		after, err := h.Query(ctx, host.Query{Files: []string{manifest}})
		if err != nil || bytes.Equal(after.Files[manifest], before.Files[manifest]) {
			return cmp.Or(failure, err)
		}
		undo := h.Remove(manifest)
		if before.Exists(manifest) {
			undo = h.Write(host.File{Path: manifest, Mode: 0o600, Content: before.Files[manifest]})
		}
		return errors.Join(failure, undo(ctx), fmt.Errorf("kubeadm changed %s, which is put back as it was; "+
			"add the phase that did so to kubeadm_join_phases_skip or kubeadm_init_phases_skip", manifest))
	}
}
