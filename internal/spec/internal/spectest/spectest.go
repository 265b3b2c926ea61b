// Package spectest holds what the tests of spec, resolve and rules share.
package spectest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/tools/txtar"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// ThreeHosts has etcd and the control plane on a, b and c, and one worker.
const ThreeHosts = `[etcd]
a ip=10.0.0.1
b ip=10.0.0.2
c ip=10.0.0.3
[kube_control_plane]
a
b
c
[kube_node]
w ip=10.0.0.4
`

var vaultOptions = inventory.Options{VaultSecrets: func() ([]inventory.VaultSecret, error) {
	return []inventory.VaultSecret{{Password: []byte("test")}}, nil
}}

// Inventory reads a txtar archive as an inventory. Its comment is group_vars/all/all.yml, the file hosts
// is ThreeHosts unless it is given, and files named *.vault.yml are encrypted.
func Inventory(t testing.TB, archive string) *inventory.Inventory {
	t.Helper()
	t.Chdir(t.TempDir())
	parsed := txtar.Parse([]byte(archive))
	files := []txtar.File{{Name: "hosts", Data: []byte(ThreeHosts)}, {Name: "group_vars/all/all.yml", Data: parsed.Comment}}
	files = append(files, parsed.Files...)
	for _, f := range files {
		if strings.HasSuffix(f.Name, ".vault.yml") {
			f.Data = Must(vaultOptions.Encrypt(f.Data))
		}
		Write(t, f.Name, f.Data)
	}
	options := vaultOptions
	options.Sources = []string{"hosts"}
	inv, err := inventory.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

// Write creates a file and its directory.
func Write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// Must panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Lines gives each finding as "severity rule file:line: message".
func Lines(found rules.Findings) []string {
	var all []string
	for _, f := range found {
		f.File = strings.TrimPrefix(f.File, "group_vars/all/")
		all = append(all, fmt.Sprint(f.Severity, " ", f.Rule, " ", rules.Describe(f)))
	}
	return all
}

// Equal fails the test with a diff.
func Equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Members is a cluster whose members, given as host=name, have the addresses of ThreeHosts.
func Members(kind spec.Type, version string, members ...string) spec.Running {
	r := spec.Running{Members: map[string]map[string]spec.RunningMember{spec.MainService.Name: {}}, Names: map[string][]string{}}
	parsed := Must(spec.ParseVersion(version))
	for _, member := range members {
		host, name, _ := strings.Cut(member, "=")
		address := fmt.Sprint("10.0.0.", host[0]-'a'+1)
		r.Names[name] = []string{spec.URL(address, 2380)}
		r.Members[spec.MainService.Name][host] = spec.RunningMember{Type: kind, Version: parsed, Settings: etcdflag.Settings{
			"name": name, "data-dir": "/var/lib/etcd",
			"listen-client-urls": spec.URL(address, 2379), "listen-peer-urls": spec.URL(address, 2380),
		}}
	}
	return r
}

// ThreeMembers is a running cluster on all of ThreeHosts.
func ThreeMembers(kind spec.Type, version string) spec.Running {
	return Members(kind, version, "a=etcd1", "b=etcd2", "c=etcd3")
}
