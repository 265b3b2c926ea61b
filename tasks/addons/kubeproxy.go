package addons

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/artifact"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/kubeapi"
	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

const (
	kubeProxy     = "kube-proxy"
	kubeProxyKind = "KubeProxyConfiguration"
	configKey     = "config.conf"
	kubeconfigKey = "kubeconfig.conf"
	// restartAnnotation is on the ConfigMap until the pods run with what it says.
	restartAnnotation = "etcdspray/restart-pending"
)

var (
	kubeProxyName = kubeapi.Metadata{Name: kubeProxy, Namespace: "kube-system"}
	kubeProxyPath = kubeapi.ConfigMapPath("kube-system", kubeProxy)
)

// KubeProxy is kubeadm's ConfigMap and DaemonSet. The zero value is a cluster without them.
type KubeProxy struct {
	configMap kubeapi.ConfigMap
	daemonSet kubeapi.Workload
}

// ObserveKubeProxy asks an API server.
func ObserveKubeProxy(ctx context.Context, api *kubeapi.Client) (*KubeProxy, error) {
	s := &KubeProxy{}
	var err error
	if s.daemonSet, err = kubeapi.Get[kubeapi.Workload](ctx, api, daemonSetPath(kubeProxyName)); err == nil {
		s.configMap, err = kubeapi.Get[kubeapi.ConfigMap](ctx, api, kubeProxyPath)
	}
	if kubeapi.UnlessAbsent(err) != nil {
		return nil, fmt.Errorf("kube-proxy cannot be seen: %w", err)
	}
	return s, nil
}

// Endpoint is where it finds the API, or "".
func (s *KubeProxy) Endpoint() string {
	return kubeapi.ServerIn([]byte(s.configMap.Data[kubeconfigKey]))
}

// BypassesPort reports whether there is a kube-proxy, and it does not use the local load balancer.
func (s *KubeProxy) BypassesPort(port int) bool {
	return s.Endpoint() != "" && kubeapi.LoopbackPort(s.Endpoint()) != port
}

// KubeProxyRequest is what the rest of the run means for kube-proxy.
type KubeProxyRequest struct {
	IsSet managed.IsSet
	Store *artifact.Store
	API   *kubeapi.Client
	// ControlPlanes keep the record of its settings. Without any, the settings stay. Nodes are the hosts that may get its image.
	ControlPlanes, Nodes []*host.Host
	// Version and Endpoint are zero to leave it those that it has.
	Version  spec.Version
	Endpoint string
	Pace     Pace
}

// KubeProxyChange has two plans: Images comes before anything restarts.
type KubeProxyChange struct {
	Images tasks.Plan
	managed.Result
}

// kubeProxyDefaults are its own, for the fields that kubeadm leaves empty.
var kubeProxyDefaults = map[string]string{"mode": "iptables", "bindAddress": "0.0.0.0"}

func kubeProxyFields(k *spec.Kubernetes) []managed.Field {
	wanted := yamltree.ByKind(templates.KubeadmConfig(k, k.ControlPlane[0], ""))[kubeProxyKind]
	all := managed.Leaves(wanted, func(path []string) []string {
		if variables := k.KubeProxy.VariablesOf(strings.Join(path, ".")); variables != nil {
			return variables
		}
		return k.KubeProxy.VariablesOf(path[0])
	})
	for i, f := range all {
		all[i].Default = kubeProxyDefaults[f.Name()]
	}
	return all
}

// PlanKubeProxy changes its configuration and its image, and has its DaemonSet roll them out.
func PlanKubeProxy(want *spec.Cluster, observed *KubeProxy, r KubeProxyRequest) (change KubeProxyChange, err error) {
	k := want.Kubernetes
	isSet := managed.IsSet(func(_, variable string) bool { return r.IsSet(k.ControlPlane[0].Name, variable) })
	var fields []managed.Field
	for _, h := range slices.Backward(r.ControlPlanes) {
		fields = change.Select(isSet, h, kubeProxy, kubeProxyFields(k))
	}
	if observed == nil || r.API == nil || !r.API.Host.InScope {
		return change, nil
	}
	config := yamltree.ByKind([]byte(observed.configMap.Data[configKey]))[kubeProxyKind]
	containers := observed.daemonSet.Spec.Template.Spec.Containers
	runs := config != nil && len(containers) > 0
	if runs != k.HasKubeProxy() {
		change.Differences = []spec.Difference{{
			Host: r.API.Host.Name, Variables: []string{"kube_proxy_remove"}, What: kubeProxy,
			Why: "etcdspray neither adds it to a running cluster nor removes it",
		}}
	}
	if !runs {
		return change, nil
	}
	u := kubeProxyUpdate{KubeProxyRequest: r, data: maps.Clone(observed.configMap.Data), image: artifact.ParseImage(containers[0].Image)}
	changes, err := u.configure(config, fields)
	imageChanges := u.setImage(k, r.ControlPlanes != nil && isSet.Any("", repositoryVariables...))
	if len(imageChanges) > 0 {
		change.Images.Add(u.imageTasks(want)...)
	}
	changes = slices.Concat(changes, imageChanges, u.setEndpoint(observed.Endpoint()))
	change.Differences = append(change.Differences, changes.Differences(r.API.Host.Name, kubeProxy)...)
	if len(changes) > 0 || observed.configMap.Metadata.Annotations[restartAnnotation] != nil {
		change.Plan.Add(u.task(changes.Diff(kubeProxy)))
	}
	return change, err
}

var repositoryVariables = []string{"kubeadm_image_repo", "kube_image_repo"}

// kubeProxyUpdate holds the ConfigMap's data and the image, as they are to be.
type kubeProxyUpdate struct {
	KubeProxyRequest
	data  map[string]string
	image spec.Image
}

func (u *kubeProxyUpdate) configure(config *yaml.Node, fields []managed.Field) (managed.Changes, error) {
	changes := managed.Compare(config, fields)
	if len(changes) == 0 {
		return nil, nil
	}
	changes.ApplyTo(config)
	content, err := yamltree.Encode(config)
	u.data[configKey] = string(content)
	return changes, err
}

func (u *kubeProxyUpdate) setImage(k *spec.Kubernetes, followsRepository bool) managed.Changes {
	was := u.image.String()
	if followsRepository {
		u.image.Repository = k.ImageOf(kubeProxy, k.Version).Repository
	}
	if !u.Version.IsZero() {
		u.image.Tag, u.image.Digest = "v"+u.Version.String(), ""
	}
	return changeOf("image", was, u.image.String(), repositoryVariables...)
}

func (u *kubeProxyUpdate) setEndpoint(was string) managed.Changes {
	endpoint := cmp.Or(u.Endpoint, was)
	u.data[kubeconfigKey] = string(kubeapi.WithServer([]byte(u.data[kubeconfigKey]), endpoint))
	return changeOf("server", was, endpoint, "loadbalancer_apiserver_localhost")
}

func changeOf(name, was, value string, variables ...string) managed.Changes {
	field := managed.Field{Path: []string{name}, Value: yamltree.Scalar(value), Variables: variables}
	return managed.Compare(yamltree.Of(map[string]string{name: was}), []managed.Field{field})
}

func (u *kubeProxyUpdate) imageTasks(want *spec.Cluster) (all []tasks.Task) {
	for _, h := range u.Nodes {
		n, image := want.Hosts[h.Name].Node, u.image
		image.Arch = n.Pause.Arch
		all = append(all, h.ImageTask("kube-proxy.image", u.Store, host.CRI(n, h.Paths), image))
	}
	return all
}

func (u *kubeProxyUpdate) task(diff string) tasks.Task {
	api := u.API
	var restore tasks.Action
	save := func(ctx context.Context) (err error) {
		both := slices.Concat(stub("v1", "ConfigMap", kubeProxyName), []byte("---\n"), stub("apps/v1", "DaemonSet", kubeProxyName))
		restore, err = api.Save(ctx, both)
		return err
	}
	patchConfigMap := func(data map[string]string, pending *string) tasks.Action {
		patch := kubeapi.ConfigMap{Metadata: kubeapi.Version{Annotations: map[string]*string{restartAnnotation: pending}}, Data: data}
		return kubeapi.Retry(func(ctx context.Context) error { return kubeapi.Patch(ctx, api, kubeProxyPath, patch) })
	}
	patch := &yaml.Node{Kind: yaml.MappingNode}
	container := setTo([]map[string]string{{"name": kubeProxy, "image": u.image.String()}}, "spec", "template", "spec", "containers")
	append(restartFields(u.data, u.Pace), container).ApplyTo(patch)
	rolledOut := await(api, func(ctx context.Context) ([]kubeapi.Pod, error) {
		return checkRollouts(ctx, api, func(m kubeapi.Metadata) bool { return m.String() == kubeProxyName.String() })
	})

	task := api.Host.Task("kube-proxy.update", "update kube-proxy", kubeapi.Retry(save), patchConfigMap(u.data, new("true")),
		kubeapi.Retry(func(ctx context.Context) error { return api.PatchByName(ctx, daemonSetPath(kubeProxyName), patch) }))
	task.Disruptive, task.Diff = true, diff
	task.Verify = tasks.Sequence(rolledOut, patchConfigMap(nil, nil))
	task.Undo = func(ctx context.Context) error { return tasks.Sequence(restore, tasks.Interruptible(rolledOut))(ctx) }
	return task
}
