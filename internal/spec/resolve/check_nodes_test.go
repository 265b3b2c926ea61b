package resolve

import (
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestNodeNames(t *testing.T) {
	expect(t, map[string]string{
		"-- hosts --\n[kube_control_plane]\ncp_1": "" +
			"error node-name hosts:2: Kubernetes refuses the node name \"cp_1\"; set kube_override_hostname",
		"-- hosts --\n[kube_control_plane]\ncp\n[kube_node]\nw-":    "error node-name hosts:4:",
		asKubeadm + "-- hosts --\n[etcd]\netcd_1":                   "error node-name hosts:2:",
		"-- host_vars/w.yml --\nkube_override_hostname: w.example.": "error node-name host_vars/w.yml:1:",
		"-- host_vars/w.yml --\nkube_override_hostname: B":          "error node-name host_vars/w.yml:1: b already has the node name \"b\"",

		"-- hosts --\n[etcd]\netcd_1\n[kube_control_plane]\nCP.Example":                             "",
		"-- hosts --\n[kube_control_plane]\n10.0.0.1":                                               "",
		"-- hosts --\n[kube_control_plane]\ncp_1 kube_override_hostname=cp-1":                       "",
		"kube_override_hostname: ''\n-- hosts --\n[kube_control_plane]\ncp_1":                       "",
		"kube_override_hostname: '{{ ansible_hostname }}'\n-- hosts --\n[kube_control_plane]\ncp_1": "",
	})
}

func TestNodeNamesOfWorkersThatARunDoesNotResolve(t *testing.T) {
	_, found := load(t, "-- hosts --\n"+spectest.ThreeHosts+strings.Repeat("a", 40)+"."+strings.Repeat("b", 23)).Validate(Checks{})
	if len(found) != 1 || found[0].Rule != "node-name" {
		t.Errorf("got %q", spectest.Lines(found))
	}
}

func TestAHostsOwnNameIsCheckedOnceItIsKnown(t *testing.T) {
	s := load(t, "kube_override_hostname: ''").With(Observed{Facts: map[string]*spec.Facts{"w": {Machine: "x86_64", NodeName: "box_1"}}})
	if found := validate(s); len(found) != 1 || found[0].Rule != "node-name" {
		t.Errorf("got %q", spectest.Lines(found))
	}
}

func TestKubeletFlags(t *testing.T) {
	expect(t, map[string]string{
		"kubelet_custom_flags: ['--v 2', --oom-score-adj, '-999', '', -v=2, --resolv-conf=]": "",
		"kubelet_custom_flags: [--v=2, --v=4]":                                               "",
		"kube_version: 1.30.3\nkubelet_custom_flags: [--v=2, -v 2]":                          "",
		"kube_version: 1.30.3\nkubelet_custom_flags: [--node-labels=a=b, --node-labels=c=d]": "",

		"kube_version: 1.30.3\nkubelet_custom_flags: [--v=2, --v=4]": "" +
			"error invalid-value all.yml:2: kubelet_custom_flags gives --v two values",
		"kubelet_custom_flags: [v=2]":             "error invalid-value all.yml:1:",
		"kubelet_custom_flags: [--root-dir=/a b]": "error invalid-value all.yml:1:",
	})
}
