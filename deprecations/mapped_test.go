package deprecations

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/inventory"
)

func TestMapped(t *testing.T) {
	for _, c := range []struct {
		vars, host, name string
		want             any // nil if nothing is mapped
	}{
		{"etcd_kubeadm_enabled: true\netcd_deployment_type: docker", "e", typeVar, "kubeadm"},
		{"etcd_kubeadm_enabled: 'Yes'", "w", typeVar, "kubeadm"},
		{"etcd_kubeadm_enabled: '{{ 1 < 2 }}'", "e", typeVar, "kubeadm"},
		{"etcd_kubeadm_enabled: false\netcd_deployment_type: kubeadm", "e", typeVar, nil},
		{"etcd_kubeadm_enabled: 'false'", "e", typeVar, nil},
		{"etcd_kubeadm_enabled:", "e", typeVar, nil},
		{"etcd_kubeadm_enabled: '{{ stacked }}'\nstacked: '{{ etcd_deployment_type == \"kubeadm\" }}'", "e", typeVar, nil},
		{"enable_dual_stack_networks: true", "e", "ipv6_stack", true},
		{"enable_dual_stack_networks: true\nipv6_stack: false", "e", "ipv6_stack", nil},
		{"disable_swap: false", "w", "kubelet_fail_swap_on", false},
		{"kubelet_node_custom_flags: [--a]", "w", "kubelet_custom_flags", []any{"--a"}},
		{"kubelet_node_custom_flags: [--a]", "cp", "kubelet_custom_flags", nil},
		{"kube_master_cpu_reserved: 1", "cp", "kube_cpu_reserved", int64(1)},
		{"ipip: false", "w", "calico_ipip_mode", "Never"},
		{"krew_enabled: true", "w", "krew_enabled", nil},
	} {
		files{"hosts.ini": defaultHosts, "group_vars/all.yml": c.vars}.enter(t)
		view := must(inventory.Load(here()))(t).Kubespray()
		value, mapped, err := Mapped(view, mappingResolver(view, nil), c.host, c.name)
		ok(t, err)
		equal(t, c.vars, []any{value.Data, mapped}, []any{c.want, c.want != nil})
		if mapped {
			equal(t, "place", value.Definition.Pos, inventory.Position{File: "group_vars/all.yml", Line: 1})
		}
	}
}

func TestSwitchThatIsNoBoolean(t *testing.T) {
	files{"hosts.ini": defaultHosts, "group_vars/all.yml": "etcd_kubeadm_enabled: ture"}.enter(t)
	view := must(inventory.Load(here()))(t).Kubespray()
	_, _, err := mappingResolver(view, nil).Lookup("e", typeVar)
	if _, ok := errors.AsType[*inventory.Error](err); !ok {
		t.Fatalf("got %v, want an error with a place", err)
	}
	mentions(t, err.Error(), "group_vars/all.yml:1", "neither true nor false")
	mentions(t, check(t, here(), Options{})[0].Message, "neither true nor false")
}

func TestUnknownTarget(t *testing.T) {
	inv := must(inventory.Load(inventory.Options{Sources: []string{"a,"}}))(t)
	for _, target := range []string{"2.14", "2.99", "1.28", "28", "two"} {
		if _, err := Check(inv, Options{Target: target}); err == nil {
			t.Errorf("%s was accepted", target)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, hosts := range []int{10, 1000, 10000} {
		b.Run(fmt.Sprint(hosts, " hosts"), func(b *testing.B) {
			var text strings.Builder
			text.WriteString("[kube-master]\nh[0:2]\n[etcd]\nh[0:2]\n[kube-node]\n")
			for i := range hosts {
				fmt.Fprintf(&text, "h%d weave_mtu=1400 kube_version='{{ pinned }}'\n", i)
			}
			dir := b.TempDir()
			const vars = "etcd_kubeadm_enabled: true\npinned: v1.31.4\nkrew_enabled: false\n"
			files{"hosts.ini": text.String(), "group_vars/all.yml": vars}.write(b, dir)
			inv := must(inventory.Load(inventory.Options{Sources: []string{dir}}))(b)
			for b.Loop() {
				must(Check(inv, Options{}))(b)
			}
		})
	}
}
