package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/yamltree"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/templates"
)

// PlanAdoption marks each control plane's kubeadm configuration as ours, and gives one to a host that has none.
// localPort is that of the nodes' local load balancers, or zero.
func PlanAdoption(observed *State, localPort int) (tasks.Result, error) {
	var result tasks.Result
	if !observed.IsInherited() {
		return result, nil
	}
	if observed.clusterConfig == nil {
		return result, errors.New("no API server tells kubeadm's configuration; only a running cluster of kubeadm's can be adopted")
	}
	var marks []tasks.Task
	for _, s := range observed.usable() {
		if v := s.manifest.version(); v.Minor < oldestMinor {
			return result, fmt.Errorf("%s runs Kubernetes %s, and etcdspray runs kubeadm only from 1.%d on", s.host.Name, v, oldestMinor)
		}
		if templates.IsOurs(s.config) {
			continue
		}
		config := s.config
		if config == nil {
			config = observed.clusterConfig
		} else if yamltree.ByKind(config)[clusterConfigKey] == nil {
			config = slices.Concat(observed.clusterConfig, []byte("---\n"), bytes.TrimPrefix(config, []byte("---\n")))
		}
		file := s.host.Edited(s.host.Paths.KubeadmConfig(), templates.WithLocalPort(templates.Adopted(config), localPort))
		task := s.host.Task("kubeadm.adopt", "mark the control plane as etcdspray's", s.host.Write(file))
		task.Diff = configDiff(file.Path, s.config, file.Content)
		marks = append(marks, task)
		if s.host.Exists(host.KubesprayKubeletFlags) {
			result.Notef("Kubespray leaves join tokens that work for a day; see `kubeadm token list` and `kubeadm token delete`")
		}
	}
	result.Plan.Add(marks...)
	return result, nil
}
