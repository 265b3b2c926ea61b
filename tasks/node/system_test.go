package node

import (
	"fmt"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/tasks/internal/tasktest"
	"github.com/etcdspray/etcdspray/templates"
)

func TestSystemDefaultsAreForNewHostsOnly(t *testing.T) {
	joins := SystemRequest{Needs: Needs{Kubernetes: true}, InstallsPackages: true}
	offline, skips := joins, joins
	offline.IsOffline, skips.InstallsPackages = true, false
	hardened := func(h *host.Host) {
		h.Files[selinuxEnforce], h.Files[selinuxConfig] = []byte("1"), []byte("# SELINUX=disabled\nSELINUX=enforcing\n")
		h.Outputs["fapolicyd"] = "fapolicyd"
	}
	ours := func(config string) func(*host.Host) {
		return func(h *host.Host) {
			h.Present[host.KubeletKubeconfig], h.Files[host.KubeadmKubeletConfig] = true, []byte(config)
			h.Files[unitFile("kubelet")], h.Files[fstab] = templates.Marked(nil), []byte("UUID=1 none\tswap sw 0 0\n")
		}
	}
	has := func(programs string) func(*host.Host) { return func(h *host.Host) { h.Outputs["programs"] = programs } }
	for name, test := range map[string]struct {
		vars    string
		request SystemRequest
		host    func(*host.Host)
		want    string
	}{
		"a new node":       {"", joins, hardened, "stop and disable fapolicyd|set SELinux to permissive|[]"},
		"a new member":     {"", SystemRequest{GetsMember: true}, hardened, "stop and disable fapolicyd|[]"},
		"a running host":   {"", SystemRequest{}, hardened, "[]"},
		"asked of one":     {"preinstall_selinux_state: disabled", SystemRequest{}, hardened, "set SELinux to disabled|[]"},
		"asked to leave":   {"preinstall_selinux_state: enforcing\ndisable_fapolicyd: false", joins, hardened, "[]"},
		"SELinux is off":   {"preinstall_selinux_state: enforcing", SystemRequest{}, has(""), "SELinux is off on w"},
		"swap will return": {"", SystemRequest{}, ours(""), "turn swap off, also in /etc/fstab|[]"},
		"swap is allowed":  {"", SystemRequest{}, ours("failSwapOn: false"), "[]"},
		"bare":             {"", joins, has("dnf"), "install the packages with iptables, conntrack, ipset|[]"},
		"no IPVS":          {"kube_proxy_mode: iptables", joins, has("dnf iptables conntrack"), "[]"},
		"only ipset":       {"", joins, has("apt-get iptables conntrack"), "install ipset, if a package source answers|[]"},
		"air gap":          {"", offline, has("apt-get iptables conntrack"), "[]"},
		"tag skipped":      {"kube_version: 1.31.0", skips, has("apt-get"), "w lacks iptables and conntrack"},
	} {
		want := tasktest.Want(t, test.vars)
		h, _ := tasktest.Host(want, "w")
		h.Outputs["programs"] = strings.Join(packagedPrograms, " ")
		test.host(h)
		test.request.IsSet = func(_, name string) bool { return strings.Contains(test.vars, name+":") }
		planned, remarks := PlanSystem(h, want.Hosts["w"], test.request)
		var said []string
		for _, task := range planned {
			said = append(said, task.Name)
		}
		got := strings.Join(append(said, fmt.Sprint(remarks.Warnings)), "|")
		if got != test.want && (remarks.Warnings == nil || !strings.Contains(got, test.want)) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
