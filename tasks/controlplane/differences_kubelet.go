package controlplane

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/templates"
)

// kubeletFields maps the fields of the KubeletConfiguration that have a variable of their own.
var kubeletFields = map[string]string{
	"cgroupDriver": "kubelet_cgroup_driver containerd_use_systemd_cgroup",
	"failSwapOn":   "kubelet_fail_swap_on",
	"maxPods":      "kubelet_max_pods",
	"featureGates": "kubelet_feature_gates kube_feature_gates",
}

var kubeletDefaults = map[string]string{
	"maxPods": "110", "failSwapOn": "true", "cgroupDriver": "cgroupfs", "eventRecordQPS": "50", "podPidsLimit": "-1",
	"containerLogMaxFiles": "5", "containerLogMaxSize": "10Mi", "makeIPTablesUtilChains": "true", "address": "0.0.0.0",
}

func (c *hostDifferences) kubelet(wanted *spec.Host, documents map[string]*yaml.Node) {
	for _, process := range c.host.Processes("kubelet") {
		flags := args{root: documents["InitConfiguration"], owner: []string{"nodeRegistration"}, key: "kubeletExtraArgs"}.all()
		for _, name := range slices.Sorted(maps.Keys(flags)) {
			// The address is the API server's too, and is compared there.
			c.add(name != "node-ip" && !sameValue(process.Flag(name), flags[name]), "--"+name+" of the kubelet", "kubelet_custom_flags")
		}
		name := strings.ToLower(cmp.Or(process.Flag("hostname-override"), c.host.Facts.NodeName))
		c.add(name != wanted.Node.Name, "the node's name, which is "+name, "kube_override_hostname")
		have := parseDocuments(c.host.Files[path.Clean(process.Flag("config"))])["KubeletConfiguration"]
		if have == nil {
			continue
		}
		for pair := range slices.Chunk(parseDocuments(templates.KubeletConfig(wanted))["KubeletConfiguration"].Content, 2) {
			field, value := pair[0].Value, yamltree.Child(have, pair[0].Value)
			// kubeadm leaves out what is the kubelet's default, or empty.
			value = cmp.Or(value, yamltree.Scalar(kubeletDefaults[field]))
			variables := cmp.Or(kubeletFields[field], strings.Join(wanted.Node.Kubelet.Settings.VariablesOf(field), " "))
			if _, isExtra := wanted.Node.Kubelet.Extra.Get(field); isExtra {
				variables = "kubelet_config_extra_args"
			}
			c.add(!includes(value, pair[1]), "the kubelet's "+field, variables)
		}
	}
}
