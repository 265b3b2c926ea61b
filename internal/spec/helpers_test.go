package spec

import (
	"flag"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/inventory"
)

var update = flag.Bool("update", false, "rewrite docs/variables.md and testdata/schema.txt")

const threeHosts = `[etcd]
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

// load reads a txtar archive as an inventory. Its comment is group_vars/all/all.yml, the file hosts
// is threeHosts unless it is given, and files named *.vault.yml are encrypted.
func load(t testing.TB, archive string) *Source {
	t.Helper()
	t.Chdir(t.TempDir())
	parsed := txtar.Parse([]byte(archive))
	files := append([]txtar.File{{Name: "hosts", Data: []byte(threeHosts)}, {Name: "group_vars/all/all.yml", Data: parsed.Comment}}, parsed.Files...)
	for _, f := range files {
		if strings.HasSuffix(f.Name, ".vault.yml") {
			f.Data = must(vaultOptions.Encrypt(f.Data))
		}
		write(t, f.Name, f.Data)
	}
	options := vaultOptions
	options.Sources = []string{"hosts"}
	inv, err := inventory.Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return New(inv)
}

func write(t testing.TB, path string, data []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func build(t *testing.T, s *Source) *Cluster {
	t.Helper()
	c, found := s.Build(s.Roles().Workers...)
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return c
}

func validate(s *Source, rules ...*Rule) Findings {
	_, found := s.Validate(Checks{Rules: rules, Workers: s.Roles().Workers})
	return found
}

// lines gives each finding as "severity rule file:line: message".
func lines(found Findings) []string {
	var all []string
	for _, f := range found {
		f.File = strings.TrimPrefix(f.File, "group_vars/all/")
		all = append(all, fmt.Sprint(f.Severity, " ", f.Rule, " ", Describe(f)))
	}
	return all
}

// expect validates each archive, and wants one finding that begins as given, or none for "".
func expect(t *testing.T, cases map[string]string) {
	t.Helper()
	for archive, want := range cases {
		got := lines(validate(load(t, archive)))
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0], want)) {
			t.Errorf("%s\n got %q\nwant %q", archive, got, want)
		}
	}
}

const (
	eventsOn  = "etcd_events_cluster_enabled: true\n"
	asKubeadm = "etcd_deployment_type: kubeadm\n"
	etcdAlone = "\n-- hosts --\n[etcd]\na ip=10.0.0.1\n"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		write(t, path, []byte(got))
	}
	if want := string(must(os.ReadFile(path))); want != got {
		t.Errorf("%s has drifted; run `go test ./internal/spec -update`:\n%s", path, udiff.Unified("file", "code", want, got))
	}
}

// running is a cluster whose members, given as host=name, have the addresses of threeHosts.
func running(kind Type, version string, members ...string) Running {
	r := Running{Members: map[string]map[string]RunningMember{MainService.Name: {}}, Names: map[string][]string{}}
	for _, member := range members {
		host, name, _ := strings.Cut(member, "=")
		address := fmt.Sprint("10.0.0.", host[0]-'a'+1)
		r.Names[name] = []string{URL(address, 2380)}
		r.Members[MainService.Name][host] = RunningMember{Type: kind, Version: must(ParseVersion(version)), Settings: etcdflag.Settings{
			"name": name, "data-dir": "/var/lib/etcd",
			"listen-client-urls": URL(address, 2379), "listen-peer-urls": URL(address, 2380),
		}}
	}
	return r
}

func runningThree(kind Type, version string) Running {
	return running(kind, version, "a=etcd1", "b=etcd2", "c=etcd3")
}

func address(device, ip string) Address { return Address{device, netip.MustParseAddr(ip)} }
