package node

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/managed"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/templates"
)

const kubeletKind = "KubeletConfiguration"

// kubeletVariables are those of the fields that are in no table of variables, or that hang on another field's.
var kubeletVariables = map[string][]string{
	"cgroupDriver":        {"kubelet_cgroup_driver", "containerd_use_systemd_cgroup"},
	"failSwapOn":          {"kubelet_fail_swap_on"},
	"failCgroupV1":        {"kubelet_fail_cgroup_v1"},
	"maxPods":             {"kubelet_max_pods"},
	"featureGates":        {"kubelet_feature_gates", "kube_feature_gates"},
	"shutdownGracePeriod": {"kubelet_shutdown_grace_period", "kubelet_shutdown_grace_period_critical_pods"},
}

// kubeletDefaults are the kubelet's own, which kubeadm leaves out.
var kubeletDefaults = map[string]string{
	"maxPods": "110", "failSwapOn": "true", "failCgroupV1": "true", "cgroupDriver": "cgroupfs", "eventRecordQPS": "50",
	"podPidsLimit":         "-1",
	"containerLogMaxFiles": "5", "containerLogMaxSize": "10Mi", "makeIPTablesUtilChains": "true", "address": "0.0.0.0",
	"cpuManagerPolicy": "none", "topologyManagerPolicy": "none", "topologyManagerScope": "container",
}

// kubeadmFields are those that kubeadm fills in for the cluster, and that a node cannot do without.
var kubeadmFields = []string{"authentication", "authorization", "clusterDNS", "clusterDomain", "resolvConf", "staticPodPath"}

// kubeletFields is all that the inventory says of a node's configuration, with its patches on top.
func kubeletFields(want *spec.Host) []managed.Field {
	k := want.Node.Kubelet
	all := managed.Leaves(yamltree.ByKind(templates.KubeletConfig(want))[kubeletKind], func(path []string) []string {
		if _, isExtra := k.Extra.Get(path[0]); isExtra {
			return []string{"kubelet_config_extra_args"}
		}
		for _, variables := range [][]string{kubeletVariables[path[0]], k.Settings.VariablesOf(strings.Join(path, "."))} {
			if variables != nil {
				return variables
			}
		}
		return k.Settings.VariablesOf(path[0])
	})
	for _, patch := range kubeletPatches(want.Node) {
		for _, f := range patchFields(patch) {
			isWithin := func(own managed.Field) bool { return slices.Equal(own.Path[:min(len(own.Path), len(f.Path))], f.Path) }
			all = append(slices.DeleteFunc(all, isWithin), f)
		}
	}
	for i, f := range all {
		all[i].Default = kubeletDefaults[f.Name()]
	}
	return all
}

// compareKubelet works out a node's new configuration and flags.
func (p *planner) compareKubelet(u *update, fields, flags []managed.Field) error {
	h, file := u.Host, u.KubeletConfig()
	config := yamltree.ByKind(h.Files[file])[kubeletKind]
	if config == nil {
		p.change.Warnf("the kubelet on %s is left as it is, since its configuration is not where kubeadm or Kubespray has it", h.Name)
		return nil
	}
	changes := slices.DeleteFunc(managed.Compare(config, fields), isNeededField)
	changes, refused := changes.Refuse(h.Name, "the kubelet", spec.RemedyRejoin, func(f managed.Field) bool {
		return f.Name() == "cgroupDriver"
	})
	env := flagsFileOf(h)
	flagChanges := slices.DeleteFunc(managed.Compare(flagTree(env.flags()), flags), func(c managed.Change) bool {
		return c.Name() == "--node-ip" && c.Value == nil
	})
	p.differs(slices.Concat(refused, slices.Concat(changes, flagChanges).Differences(h.Name, "the kubelet"))...)
	u.diff += changes.Diff(file) + flagChanges.Diff(env.path)
	changes.ApplyTo(config)
	u.kubeletConfig = config
	if len(flagChanges) > 0 {
		u.files = append(u.files, h.Edited(env.path, env.with(flagChanges, u.want.Node.Kubelet.Flags)))
		u.flags = flagChanges
	}
	if len(changes) == 0 {
		return nil
	}
	// The kubelet does not start on the state of another policy, and the pods must get their processors anew.
	u.resetsCPUManager = slices.ContainsFunc(changes, func(c managed.Change) bool { return c.Name() == "cpuManagerPolicy" })
	content, err := yamltree.Encode(config)
	u.files = append(u.files, h.Edited(file, content))
	return err
}

func isNeededField(c managed.Change) bool {
	return c.Value == nil && c.Variables == nil && slices.Contains(kubeadmFields, c.Path[0])
}

// planSharedConfig takes what the inventory no longer has out of the configuration from which new nodes start.
// All that it does have reaches them by a patch.
func (p *planner) planSharedConfig(fields []managed.Field) {
	gone := slices.DeleteFunc(slices.Clone(fields), func(f managed.Field) bool { return f.Value != nil })
	changesIn := func(config *yaml.Node) managed.Changes {
		return slices.DeleteFunc(managed.Compare(config, gone), isNeededField)
	}
	changes := changesIn(yamltree.ByKind(p.sharedConfig)[kubeletKind])
	if len(changes) == 0 || p.hasSharedConfig || !p.API.Host.InScope {
		return
	}
	p.hasSharedConfig = true
	edit := p.API.EditConfigMap(sharedConfigPath, sharedConfigKey, func(content []byte) ([]byte, error) {
		config := yamltree.ByKind(content)[kubeletKind]
		changesIn(config).ApplyTo(config)
		return yamltree.Encode(config)
	})
	task := p.API.Host.Task("kubelet.configmap", "update the kubelet-config ConfigMap", edit)
	task.Diff = changes.Diff("kubelet-config")
	p.quiet = append(p.quiet, task)
}
