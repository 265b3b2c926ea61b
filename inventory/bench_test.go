package inventory_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/etcdspray/etcdspray/inventory"
)

// largeCase has group_vars the size of Kubespray's sample: 20 files, 1,500
// lines, mostly comments, and 120 variables that reach each node.
func largeCase(hosts int) *txtar.Archive {
	var ini strings.Builder
	for i := range hosts {
		fmt.Fprintf(&ini, "node%d ansible_host=10.0.%d.%d ip=10.1.%[2]d.%[3]d\n", i, i/250, i%250+1)
	}
	fmt.Fprintf(&ini, "[kube_control_plane]\nnode[0:2]\n[etcd:children]\nkube_control_plane\n[kube_node]\nnode[3:%d]\n", hosts-1)
	ini.WriteString("[k8s_cluster:children]\nkube_control_plane\nkube_node\n")

	files := []txtar.File{{Name: "hosts.ini", Data: []byte(ini.String())}}
	values := []string{
		"true", "6443", "/usr/local/bin", `"{{ ip }}/{{ groups.etcd | length }}"`, "[a, b]", `"{{ hostvars[groups.etcd[0]].ip }}"`,
	}
	for file := range 20 {
		var content strings.Builder
		for i, value := range values {
			content.WriteString(strings.Repeat("# A line that explains the setting that follows it.\n", 11))
			fmt.Fprintf(&content, "setting_%d_%d: %s\n\n", file, i, value)
		}
		name := fmt.Sprintf("group_vars/%s/%d.yml", []string{"all", "k8s_cluster"}[file%2], file)
		files = append(files, txtar.File{Name: name, Data: []byte(content.String())})
	}
	return &txtar.Archive{Comment: []byte("-i $DIR/hosts.ini\n"), Files: files}
}

func benchmarkSizes(b *testing.B, run func(b *testing.B, inv *inventory.Inventory)) {
	for _, hosts := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			options := unpack(b, largeCase(hosts)).options()
			b.ReportAllocs()
			for b.Loop() {
				run(b, mustLoad(b, options))
			}
		})
	}
}

func BenchmarkLoadAndList(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, inv *inventory.Inventory) { check(b, inv.WriteList(io.Discard)) })
}

func BenchmarkLoadAndResolveAll(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, inv *inventory.Inventory) {
		inv = inv.Kubespray()
		r := inv.Resolver(inventory.Layers{})
		for _, host := range inv.Hosts() {
			for _, name := range inv.Names(host) {
				if _, _, err := r.Lookup(host, name); err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
