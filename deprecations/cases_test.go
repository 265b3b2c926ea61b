package deprecations

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/inventory"
)

// enterCase works in a copy of a case, and returns its files.
func enterCase(t *testing.T, name string) files {
	t.Helper()
	content := read(t, filepath.Join("testdata", "cases", name))
	content.enter(t)
	return content
}

func brief(findings []Finding) (lines []string) {
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s %s:%d", f.Severity, f.Rule, f.File, f.Line))
	}
	return lines
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q does not mention %q", text, part)
		}
	}
}

func everyHostSees(t *testing.T, name string, want any) {
	t.Helper()
	for _, host := range must(inventory.Load(here()))(t).Hosts() {
		equal(t, name+" on "+host, lookup(t, here(), host, name), want)
	}
}

func TestKubeadmEnabledTrue(t *testing.T) {
	want := enterCase(t, "old-switch")
	everyHostSees(t, typeVar, "kubeadm")
	found := check(t, here(), Options{})
	equal(t, "findings", brief(found), []string{"warning etcd-kubeadm-enabled group_vars/all/all.yml:3"})
	mentions(t, found[0].Message, "group_vars/all/all.yml:3", "wins over etcd_deployment_type: host at group_vars/etcd.yml:3")
	equal(t, "hosts", slices.Sorted(slices.Values(found[0].Hosts)), []string{"cp1", "cp2", "cp3", "w1"})
	equal(t, "source", found[0].Source, "etcd_kubeadm_enabled: yes  # since the rebuild")

	equal(t, "findings with -e", brief(check(t, here("etcd_deployment_type=host"), Options{})), []string{
		"error etcd-type-conflict group_vars/all/all.yml:3", "warning etcd-kubeadm-enabled group_vars/all/all.yml:3",
	})
	equal(t, "findings with a -e that agrees", brief(check(t, here("etcd_deployment_type=kubeadm"), Options{})), brief(found))

	equal(t, "left", fix(t, here(), Options{}).Left, nil)
	want["group_vars/all/all.yml"] = "---\n# kubeadm looks after etcd here\n" +
		"etcd_deployment_type: kubeadm  # since the rebuild\nbin_dir: /usr/local/bin\n"
	want["group_vars/etcd.yml"] = "---\netcd_data_dir: /var/lib/etcd\n"
	equal(t, "files", read(t, "."), want)
	everyHostSees(t, typeVar, "kubeadm")
}

func TestKubeadmEnabledFalse(t *testing.T) {
	want := enterCase(t, "switch-off")
	everyHostSees(t, typeVar, "docker")
	found := check(t, here(), Options{})
	equal(t, "findings", brief(found), []string{"warning etcd-kubeadm-enabled hosts.ini:13"})
	mentions(t, found[0].Message, "etcd_kubeadm_enabled is deprecated. Use etcd_deployment_type: docker. ",
		"v2.19-v2.27 read this false as true")

	fix(t, here(), Options{})
	want["hosts.ini"] = strings.Replace(want["hosts.ini"], "etcd_kubeadm_enabled=false\n", "", 1)
	equal(t, "files", read(t, "."), want)
}

func TestSplitScope(t *testing.T) {
	want := enterCase(t, "split-scope")
	found := check(t, here(), Options{})
	equal(t, "findings", brief(found), []string{"error split-scope group_vars/etcd.yml:1"})
	mentions(t, found[0].Message, "cp1 sees host", "e1 sees kubeadm", "Move the line to group_vars/all/")

	equal(t, "left", brief(fix(t, here(), Options{}).Left), brief(found))
	equal(t, "files", read(t, "."), want)
}

func TestOldGroups(t *testing.T) {
	before := enterCase(t, "old-groups")
	holds := func() {
		view := must(inventory.Load(here()))(t).Kubespray()
		equal(t, "control plane", view.Group("kube_control_plane"), []string{"a"})
		equal(t, "nodes", view.Group("kube_node"), []string{"b"})
		everyHostSees(t, "cluster_name", "shop.internal")
	}
	holds()
	equal(t, "left", fix(t, here(), Options{}).Left, nil)
	holds()
	equal(t, "files", read(t, "."), files{
		"hosts.yml": strings.NewReplacer("kube-master", "kube_control_plane", "kube-node", "kube_node", "k8s-cluster", "k8s_cluster").
			Replace(before["hosts.yml"]),
		"group_vars/k8s_cluster/main.yml": "cluster_name: shop.internal\nkube_version: 1.34.3\n",
	})
}

func TestMirrorV(t *testing.T) {
	const url = "http://10.77.0.1:8080/etcd-v3.6.17-linux-amd64.tar.gz"
	enterCase(t, "mirror-v")
	everyHostSees(t, "etcd_download_url", url)
	equal(t, "findings", brief(check(t, here(), Options{})), []string{"warning version-prefix group_vars/all.yml:2"})
	equal(t, "left", fix(t, here(), Options{}).Left, nil)
	everyHostSees(t, "etcd_download_url", url)
	everyHostSees(t, "etcd_version", "3.6.17")
}

func TestLazy(t *testing.T) {
	want := enterCase(t, "lazy")
	load := here()
	load.AllowSideEffects = true
	equal(t, "findings", brief(check(t, load, Options{})), nil)
	equal(t, "files", read(t, "."), want)

	files{"group_vars/etcd.yml": "disable_swap: false\n"}.write(t, ".")
	equal(t, "left", fix(t, load, Options{}).Left, nil)
	want["group_vars/etcd.yml"] = "kubelet_fail_swap_on: false\n"
	equal(t, "files", read(t, "."), want)
}
