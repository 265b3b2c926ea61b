// Package statetest builds observed clusters from the files that other tools leave on hosts, for tests.
package statetest

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/inventory"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Files holds, by host, those of three hosts that run one cluster.
type Files map[string]map[string][]byte

// Address is that of n1 to n4. Each but the first has the first as its prefix.
func Address(name string) string {
	return map[string]string{"n1": "10.0.0.1", "n2": "10.0.0.11", "n3": "10.0.0.12", "n4": "10.0.0.13"}[name]
}

// Must panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

//go:embed testdata
var testdata embed.FS

// Foreign is laid out as Kubespray does it or, for that type, as kubeadm does.
func Foreign(t spec.Type) Files {
	f := Files{}
	for i, name := range []string{"n1", "n2", "n3"} {
		fill := strings.NewReplacer("$HOST", name, "$IP", Address(name), "$N", fmt.Sprint(i+1)).Replace
		read := func(file string) []byte { return []byte(fill(string(Must(testdata.ReadFile("testdata/" + file))))) }
		env, unit := spec.MainService.EnvFile(), spec.MainService.UnitFile()
		f[name] = map[spec.Type]map[string][]byte{
			spec.TypeHost: {env: read("etcd.env"), unit: []byte("[Service]\nType=notify\nExecStart=/usr/local/bin/etcd\n")},
			spec.TypeDocker: {
				env: read("etcd.env"), "/usr/local/bin/etcd": read("docker-wrapper"),
				unit: []byte("[Unit]\nAfter=docker.service\n[Service]\nExecStart=/usr/local/bin/etcd\n"),
			},
			spec.TypeKubeadm: {"/etc/kubernetes/manifests/etcd.yaml": read("etcd.yaml")},
		}[t]
	}
	return f
}

// Observe sees healthy members that run as their files say, led by n1, and matches them to an inventory with these hosts.
func (f Files) Observe(t *testing.T, names string, vars ...string) (*spec.Cluster, *state.Etcd) {
	t.Helper()
	text := []byte("[kube_control_plane:children]\netcd\n[etcd]\n")
	facts := map[string]*spec.Facts{}
	for name := range strings.FieldsSeq(names) {
		text = fmt.Appendf(text, "%s ip=%s\n", name, Address(name))
		facts[name] = &spec.Facts{Machine: "x86_64", MemoryMB: 2048}
	}
	file := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	source := resolve.New(Must(inventory.Load(inventory.Options{Sources: []string{file}, ExtraVars: vars})))
	main, events := &state.Cluster{Service: spec.MainService}, &state.Cluster{Service: spec.EventsService}
	e := &state.Etcd{Clusters: []*state.Cluster{main, events}}
	for _, name := range []string{"n1", "n2", "n3", "n4"} {
		s := f.instance(name, Must(source.Paths(strings.Fields(names)[0])))
		if s.Member != nil {
			main.Members = append(main.Members, s.Member)
		}
		if facts[name] != nil {
			e.Hosts = append(e.Hosts, s.Host)
			main.Instances = append(main.Instances, s)
			events.Instances = append(events.Instances, &instance.State{Host: s.Host, Service: spec.EventsService})
		}
	}
	want, found := source.With(resolve.Observed{Facts: facts, Running: e.Running()}).Build()
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return state.Match(want, e)
}

func (f Files) instance(name string, paths spec.Paths) *instance.State {
	snapshot := host.Snapshot{
		Files:   f[name],
		Present: map[string]bool{"/var/lib/etcd/member/wal": f[name] != nil},
		Outputs: map[string]string{"etcd": "etcd Version: 3.5.16"},
	}
	s := &instance.State{Host: &host.Host{Name: name, InScope: true, Paths: paths, Snapshot: snapshot}, Service: spec.MainService}
	s.Read()
	if s.Defined == nil {
		return s
	}
	id := uint64(name[1] - '0')
	s.Running = s.Defined.Settings
	s.Status = &client.Status{
		StatusResponse: &pb.StatusResponse{Header: &pb.ResponseHeader{MemberId: id}, Leader: 1}, Version: s.Defined.Version,
	}
	s.Member = &client.Member{Status: s.Status, Member: &pb.Member{
		ID: id, Name: s.Running["name"],
		PeerURLs: s.Running.List("initial-advertise-peer-urls"), ClientURLs: s.Running.List("advertise-client-urls"),
	}}
	return s
}

// Rewritten gives the files once every member has those that etcdspray gives it.
func (f Files) Rewritten(t *testing.T, vars ...string) Files {
	t.Helper()
	want, e := f.Observe(t, "n1 n2 n3", vars...)
	next := Files{}
	for _, m := range want.Main().Members {
		next[m.Host.Name] = e.Main().On(m.Host.Name).Define(m, spec.NewCluster(want.Main().Members)).Snapshot().Files
	}
	return next
}
