package controlplane

import (
	"bytes"
	"errors"
	"slices"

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

// Request is what the rest of the run means for the control plane's settings.
type Request struct {
	IsSet managed.IsSet
	Store *artifact.Store
	// NewNodes join after the plan has run.
	NewNodes []*host.Host
	// Upgrade also moves the control plane to the inventory's version.
	Upgrade       bool
	AllowDowntime bool
	// Stamp goes into the names of what is moved aside.
	Stamp string
}

// Change has three plans. Images comes before anything restarts, and Timers after the new nodes have joined.
type Change struct {
	Images, Timers tasks.Plan
	managed.Result
	// NeedKubeadm lists the hosts on which an upgrade runs the new kubeadm.
	NeedKubeadm []*host.Host
	// Oldest is the oldest version that an API server has once the plan has run.
	Oldest spec.Version
}

// PlanSettings gives the running control planes the inventory's settings, one at a time, and then kubeadm's own configuration.
func PlanSettings(want *spec.Cluster, observed *State, request Request) (Change, error) {
	p := &settingsPlanner{comparison: comparison{observed, want}, Request: request}
	var errs []error
	for i, s := range observed.usable() {
		sel := p.selectOn(s.host)
		errs = append(errs, p.planServer(s, sel))
		if i == 0 {
			p.shared = sel
		}
	}
	for _, s := range observed.servers {
		if slices.Contains(request.NewNodes, s.host) {
			p.selectOn(s.host)
		}
	}
	encryption := p.planEncryption()
	p.change.Images.Add(p.images...)
	p.change.Plan.Add(p.certificates...)
	p.change.Plan.Append(encryption.keys)
	p.change.Plan.Add(p.updates...)
	p.change.Plan.Add(p.configs...)
	errs = append(errs, encryption.err, p.planSharedConfig())
	p.change.Plan.Append(encryption.rest)
	p.planVersion()
	p.planTimers()
	return p.change, errors.Join(errs...)
}

type settingsPlanner struct {
	comparison
	Request
	change Change
	// shared is the selection by which the ConfigMap goes.
	shared                                 selection
	images, certificates, updates, configs []tasks.Task
}

// isSetForCluster goes by the first control plane, whose variables hold for all.
func (p *settingsPlanner) isSetForCluster(_, variable string) bool {
	return p.IsSet(p.want.Kubernetes.ControlPlane[0].Name, variable)
}

func (p *settingsPlanner) differs(differences ...spec.Difference) {
	p.change.Differences = append(p.change.Differences, differences...)
}

func (p *settingsPlanner) planServer(s *server, sel selection) error {
	k, name := p.want.Kubernetes, s.host.Name
	p.differs(p.fixedDifferences(s)...)
	if s.clusterConfiguration(p.clusterConfig) == nil {
		p.change.Warnf("the settings of %s are left as they are, since neither it nor an API server has kubeadm's configuration", name)
		return nil
	}
	p.planNames(s)
	p.planUpdate(s, sel)
	edit := inClusterConfig(func(root *yaml.Node) bool {
		changed := sel.edit(k, root)
		return p.Upgrade && setField(root, "kubernetesVersion", "v"+k.Version.String()) || changed
	})
	configs, err := s.configFileTasks(func(file []byte) ([]byte, error) {
		if local := k.LocalLoadBalancer; local != nil {
			file = templates.WithLocalPort(file, local.Port)
		}
		return edit(file)
	})
	p.configs = append(p.configs, configs...)
	return err
}

// api is a server that is ready once the control planes have been changed, or nil.
func (p *settingsPlanner) api() *kubeapi.Client {
	api := p.API()
	if api == nil || !api.Host.InScope {
		return nil
	}
	if p.change.Then != "" {
		return PlannedAPI(p.want, api.Host)
	}
	return api
}

// planSharedConfig updates the ConfigMap, from which control planes that join get their flags.
func (p *settingsPlanner) planSharedConfig() error {
	api := p.api()
	if api == nil || p.clusterConfig == nil || p.shared.pods == nil {
		return nil
	}
	k := p.want.Kubernetes
	p.differs(p.shared.clusterChanges(yamltree.ByKind(p.clusterConfig)[clusterConfigKey]).Differences(api.Host.Name, "kubeadm")...)
	edit := inClusterConfig(func(root *yaml.Node) bool { return p.shared.edit(k, root) })
	edited, err := edit(p.clusterConfig)
	if err != nil || bytes.Equal(edited, p.clusterConfig) {
		return err
	}
	task := api.Host.Task("kubeadm.configmap", "update the kubeadm-config ConfigMap",
		api.EditConfigMap(configMapPath, clusterConfigKey, edit))
	task.Diff = configDiff("kubeadm-config", p.clusterConfig, edited)
	p.change.Plan.Add(task)
	return nil
}
