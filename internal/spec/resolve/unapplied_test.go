package resolve

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
	"github.com/etcdspray/etcdspray/inventory"
)

// unappliedLines gives each setting as "name file:line", with a ! if it is less secure.
func unappliedLines(u Unapplied) string {
	var lines []string
	for _, s := range u.Settings {
		line := fmt.Sprintf("%s %s:%d", s.Name, path.Base(s.File), s.Line)
		if s.LessSecure {
			line += "!"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func TestUnapplied(t *testing.T) {
	const (
		cilium   = "kube_network_plugin: cilium\n"
		vaulted  = "!vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  00\n"
		tokenDir = "kube_token_dir: '{{kube_config_dir}}/tokens'\n"
	)
	for name, c := range map[string]struct{ archive, want string }{
		"switch on":            {"helm_enabled: true", "helm_enabled all.yml:1"},
		"switch off":           {"helm_enabled: false\nenable_nodelocaldns: false\nnodelocaldns_ip: 169.254.0.1", ""},
		"on by default":        {"enable_nodelocaldns: true\nnodelocaldns_ip: 169.254.25.10", "enable_nodelocaldns all.yml:1"},
		"switch left unset":    {"nodelocaldns_ip: 169.254.0.1\nmetallb_namespace: lb", "nodelocaldns_ip all.yml:1"},
		"false":                {cilium + "cilium_cni_exclusive: false\ncilium_debug: 'no'", "cilium_cni_exclusive all.yml:2"},
		"another plugin":       {"cilium_cni_exclusive: false\ncilium_encryption_enabled: true", ""},
		"second switch":        {cilium + "cilium_encryption_node_encryption: true", ""},
		"applied":              {cilium + "kube_version: 1.34.3\netcd_retries: 9", ""},
		"old name of applied":  {"enable_dual_stack_networks: true", ""},
		"removed in Kubespray": {"ingress_nginx_enabled: true", "ingress_nginx_enabled all.yml:1"},
		"not Kubespray's":      {"mirror: x\nnamespace: x\nhelm_mine: x\nfiles_repo: x\nansible_user: x\netcd_mine: x", ""},
		"used by a template":   {"helm_enabled: true\nmine: '{{ helm_enabled }}'", "helm_enabled all.yml:1"},
		"default template":     {tokenDir, ""},
		"template that is off": {"helm_enabled: '{{ metallb_enabled or ipv6_stack }}'", ""},
		"template that is on":  {"helm_enabled: '{{ ipv4_stack }}'", "helm_enabled all.yml:1"},
		"template that fails":  {"helm_enabled: '{{ absent }}'", "helm_enabled all.yml:1"},
		"vaulted switch": {
			"metallb_namespace: lb\nmetallb_enabled: " + vaulted,
			"metallb_enabled all.yml:2, metallb_namespace all.yml:1",
		},
		"encrypted file": {"-- group_vars/all/s.vault.yml --\nhelm_enabled: false\nkrew_enabled: true", "krew_enabled s.vault.yml:2"},
		"overridden":     {"helm_enabled: true\n-- group_vars/k8s_cluster.yml --\nhelm_enabled: false", ""},
		"two that decide": {
			"helm_enabled: true\n-- host_vars/w.yml --\nhelm_enabled: yes",
			"helm_enabled all.yml:1, helm_enabled w.yml:1",
		},
		"on for one host": {
			"helm_version: 3.0.0\n-- host_vars/w.yml --\nhelm_enabled: on",
			"helm_enabled w.yml:1, helm_version all.yml:1",
		},
		"one line, many hosts": {"-- hosts --\n[kube_control_plane]\nn[1:3] helm_enabled=true", "helm_enabled hosts:2"},
		"host of no role":      {"-- hosts --\nother ntp_enabled=true\n[kube_control_plane]\na", ""},
		"etcd alone": {
			"helm_enabled: true\nkubelet_systemd_hardening: true\nntp_enabled: true" + etcdAlone,
			"ntp_enabled all.yml:3",
		},
		"etcd with a kubelet": {asKubeadm + "kubelet_systemd_hardening: true" + etcdAlone, "kubelet_systemd_hardening all.yml:2!"},
		"less secure":         {cilium + "cilium_encryption_enabled: true", "cilium_encryption_enabled all.yml:2!"},
		"no less secure":      {"disable_ipv6_dns: true", "disable_ipv6_dns all.yml:1"},
		"may be less secure":  {"kubelet_systemd_hardening: " + vaulted, "kubelet_systemd_hardening all.yml:1!"},
	} {
		t.Run(name, func(t *testing.T) {
			u := load(t, c.archive+"\n").Unapplied()
			spectest.Equal(t, "settings", unappliedLines(u), c.want)
			spectest.Equal(t, "warnings", len(u.Warnings), strings.Count(c.want, "!"))
		})
	}
}

func TestUnappliedWarningNamesItsHosts(t *testing.T) {
	u := load(t, "kubelet_systemd_hardening: \"{{ inventory_hostname in ['b', 'w'] }}\"\n").Unapplied()
	if len(u.Warnings) != 1 {
		t.Fatalf("got %v", u.Warnings)
	}
	spectest.Equal(t, "hosts", u.Warnings[0].Hosts, []string{"b", "w"})
}

func TestUnappliedRunsNoLookup(t *testing.T) {
	t.Chdir(t.TempDir())
	spectest.Write(t, "hosts", []byte(spectest.ThreeHosts))
	spectest.Write(t, "group_vars/all.yml", []byte("mine: \"{{ lookup('pipe', 'touch ran') }}\"\nhelm_enabled: '{{ mine }}'\n"))
	s := New(spectest.Must(inventory.Load(inventory.Options{Sources: []string{"hosts"}, AllowSideEffects: true})))
	spectest.Equal(t, "names", s.Unapplied().Names(), []string{"helm_enabled"})
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the lookup was run")
	}
}

// BenchmarkUnapplied has what takes a look at every host: features that are off, templates, and a warning.
func BenchmarkUnapplied(b *testing.B) {
	var archive strings.Builder
	archive.WriteString("metallb_namespace: lb\ncilium_debug: true\nhelm_enabled: '{{ ipv6_stack }}'\nkubelet_systemd_hardening: true\n")
	archive.WriteString("-- hosts --\n" + spectest.ThreeHosts)
	for i := range 5000 {
		fmt.Fprintf(&archive, "w%d nodelocaldns_ip=169.254.0.1\n", i)
	}
	inv := load(b, archive.String()).loaded
	for b.Loop() {
		New(inv).Unapplied()
	}
}
