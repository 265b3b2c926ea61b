package resolve

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestMistypedNames(t *testing.T) {
	for name, meant := range map[string]string{
		"kube_verison": "kube_version", //nolint:misspell // The typo is the point.
		"kubeversion":  "kube_version", "Kube_Version": "kube_version", "bin_dri": "bin_dir",
		"helm_enable": "helm_enabled", "kube_network_plugn": "kube_network_plugin", "containter_manager": "container_manager",
		"kube_pod_subnet": "kube_pods_subnet", "ectd_version": "etcd_version", "upstream_dns_server": "upstream_dns_servers",
		"ansible_hots": "ansible_host", "etcdspray_cluster_lable": "etcdspray_cluster_label",
	} {
		want := "warning unknown-variable all.yml:1: " + name + " is not a known variable, and has no effect; did you mean " + meant + "?"
		spectest.Equal(t, name, spectest.Lines(validate(load(t, name+": x"))), []string{want})
	}
}

func TestNamesThatAreNoTypos(t *testing.T) {
	expect(t, map[string]string{
		"helm_enabled: true\nnode_labels: {}\nmetallb_enabled: true":                     "",
		"my_version: 1\nnfs_enabled: true\nzone: a\nip4: x":                              "",
		"ansible_su_user: a\nansible_become_pass: b":                                     "",
		"kube_versions: [1.34.3]\nkube_version: '{{ kube_versions[0] }}'":                "",
		"bin_dirs: /a\nx: [\"{{ groups.all | map('extract', hostvars, 'bin_dirs') }}\"]": "",
		"etcd_disk: /a\nx: \"{{ lookup('vars', 'etcd_disk') }}\"":                        "",
	})
}
