package resolve

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// readComponents fills in the three static pods, and the files that they read.
func (r reader) readComponents(k *spec.Kubernetes) {
	k.APIServer = r.component(apiServer, "kube_apiserver_feature_gates", "apiserver_extra_volumes")
	r.readEncryption(k)
	r.readAudit(k)
	r.readOIDC(k)
	r.readAdmission(k)

	k.ControllerManager = r.component(controllerManager, "kube_controller_feature_gates", "controller_manager_extra_volumes")
	k.ControllerManager.Flags = append(k.ControllerManager.Flags, r.nodeRangeFlags()...)

	k.Scheduler = r.component(scheduler, "kube_scheduler_feature_gates", "scheduler_extra_volumes")
	r.readSchedulerConfig(k)

	r.addExtraArgs(&k.APIServer, "kube_kubeadm_apiserver_extra_args")
	r.addExtraArgs(&k.ControllerManager, "kube_kubeadm_controller_extra_args")
	r.addExtraArgs(&k.Scheduler, "kube_kubeadm_scheduler_extra_args")
}

func (r reader) component(name, gatesVariable, volumesVariable string) spec.Component {
	var gates []string
	for gate, on := range r.gatesOr(gatesVariable) {
		gates = append(gates, fmt.Sprintf("%s=%t", gate, on))
	}
	slices.Sort(gates)
	c := spec.Component{Flags: append(r.settings(name), setting("feature-gates", gates, gatesVariable, "kube_feature_gates"))}
	for _, v := range read[[]volumeRecord](r, volumesVariable) {
		readOnly := !v.Writable
		if v.ReadOnly != nil {
			readOnly = *v.ReadOnly
		}
		c.Volumes = append(c.Volumes, spec.Volume{
			Name: string(v.Name), HostPath: string(v.HostPath), MountPath: string(v.MountPath), PathType: string(v.PathType),
			ReadOnly: bool(readOnly), Variable: volumesVariable,
		})
	}
	return c
}

func (r reader) addExtraArgs(c *spec.Component, name string) {
	args := r.textMap(name)
	for _, key := range slices.Sorted(maps.Keys(args)) {
		flag := strings.TrimPrefix(key, "--")
		switch flag {
		case "etcd-servers", "etcd-servers-overrides", "etcd-cafile", "etcd-certfile", "etcd-keyfile":
			r.reject(name, name+" must not set "+flag+", because etcdspray sets it to match the running etcd cluster; remove it")
		}
		c.Flags = slices.DeleteFunc(c.Flags, func(s spec.Setting) bool { return s.Name == flag })
		c.Flags = append(c.Flags, setting(flag, args[key], name))
	}
}

func (r reader) nodeRangeFlags() spec.Settings {
	var flags spec.Settings
	if r.boolean("ipv4_stack") {
		flags = append(flags, setting("node-cidr-mask-size-ipv4", r.number("kube_network_node_prefix"), "kube_network_node_prefix"))
	}
	if r.boolean("ipv6_stack") {
		flags = append(flags,
			setting("node-cidr-mask-size-ipv6", r.number("kube_network_node_prefix_ipv6"), "kube_network_node_prefix_ipv6"))
	}
	// Calico hands out its own blocks, so a range for each node would only limit the number of nodes.
	if r.plugin() == spec.Calico {
		flags = append(flags, setting("allocate-node-cidrs", false))
	}
	return flags
}

func (r reader) readSchedulerConfig(k *spec.Kubernetes) {
	dir := r.text("kube_config_dir")
	config := map[string]any{
		"apiVersion":       "kubescheduler.config.k8s.io/v1",
		"kind":             "KubeSchedulerConfiguration",
		"clientConnection": map[string]string{"kubeconfig": path.Join(dir, "scheduler.conf")},
		// With a configuration file, the scheduler passes over --profiling.
		"enableProfiling": r.boolean("kube_profiling"),
		"leaderElection": map[string]string{
			"leaseDuration": r.text("kube_scheduler_leader_elect_lease_duration"),
			"renewDeadline": r.text("kube_scheduler_leader_elect_renew_deadline"),
		},
	}
	for field, name := range map[string]string{"profiles": "kube_scheduler_profiles", "extenders": "kube_scheduler_extenders"} {
		if items := read[[]anyMapping](r, name); len(items) > 0 {
			config[field] = items
		}
	}
	file := configFile(path.Join(dir, "kubescheduler-config.yaml"), config, "kube_scheduler_profiles", "kube_scheduler_extenders",
		"kube_scheduler_leader_elect_lease_duration", "kube_scheduler_leader_elect_renew_deadline")
	k.Scheduler.Flags = append(k.Scheduler.Flags, setting("config", file.Path, file.Variables...))
	file.Variables = append(slices.Clone(file.Variables), "kube_profiling")
	k.Files = append(k.Files, file)
	k.Scheduler.Volumes = append(k.Scheduler.Volumes, readOnlyVolume("kubescheduler-config", file.Path))
}

func readOnlyVolume(name, hostPath string) spec.Volume {
	return spec.Volume{Name: name, HostPath: hostPath, MountPath: hostPath, ReadOnly: true}
}

func (r reader) kubeProxy(k *spec.Kubernetes) spec.Settings {
	all := r.settings(kubeProxy)
	// Older releases do not know the fields of nftables.
	if r.text("kube_proxy_mode") != "nftables" {
		all = slices.DeleteFunc(all, func(s spec.Setting) bool { return strings.HasPrefix(s.Name, "nftables.") })
	}
	if gates := r.gatesOr("kube_proxy_feature_gates"); len(gates) > 0 && k.HasKubeProxy() {
		all = append(all, setting("featureGates", gates, "kube_proxy_feature_gates", "kube_feature_gates"))
	}
	return all
}
