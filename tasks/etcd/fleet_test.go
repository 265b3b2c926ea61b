package etcd

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/inventory"
	"github.com/etcdspray/etcdspray/tasks"
)

// fleet is the files of three hosts that run one cluster. Each address but the first has the first as its prefix.
type fleet map[string]map[string][]byte

func addressOf(name string) string {
	return map[string]string{"n1": "10.0.0.1", "n2": "10.0.0.11", "n3": "10.0.0.12", "n4": "10.0.0.13"}[name]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// foreignFleet is laid out as Kubespray does it or, for that type, as kubeadm does.
func foreignFleet(kind spec.Type) fleet {
	f := fleet{}
	for i, name := range []string{"n1", "n2", "n3"} {
		fill := strings.NewReplacer("$HOST", name, "$IP", addressOf(name), "$N", fmt.Sprint(i+1)).Replace
		read := func(file string) []byte { return []byte(fill(string(must(os.ReadFile("testdata/" + file))))) }
		env, unit := spec.MainService.EnvFile(), spec.MainService.UnitFile()
		f[name] = map[spec.Type]map[string][]byte{
			spec.TypeHost: {env: read("etcd.env"), unit: []byte("[Service]\nType=notify\nExecStart=/usr/local/bin/etcd\n")},
			spec.TypeDocker: {
				env: read("etcd.env"), "/usr/local/bin/etcd": read("docker-wrapper"),
				unit: []byte("[Unit]\nAfter=docker.service\n[Service]\nExecStart=/usr/local/bin/etcd\n"),
			},
			spec.TypeKubeadm: {"/etc/kubernetes/manifests/etcd.yaml": read("etcd.yaml")},
		}[kind]
	}
	return f
}

// observe sees healthy members that run as their files say, led by n1, under an inventory with these hosts.
func (f fleet) observe(t *testing.T, names string, vars ...string) (*State, *spec.Cluster) {
	t.Helper()
	text := "[kube_control_plane:children]\netcd\n[etcd]\n"
	observed := resolve.Observed{Facts: map[string]*spec.Facts{}}
	for name := range strings.FieldsSeq(names) {
		text, observed.Facts[name] = text+name+" ip="+addressOf(name)+"\n", &spec.Facts{Machine: "x86_64", MemoryMB: 2048}
	}
	file := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	source := resolve.New(must(inventory.Load(inventory.Options{Sources: []string{file}, ExtraVars: vars})))
	s := &State{clusters: []*cluster{{service: spec.MainService}, {service: spec.EventsService}}}
	for _, name := range []string{"n1", "n2", "n3", "n4"} {
		at := f.site(name, must(source.Paths(strings.Fields(names)[0])))
		if at.member != nil {
			s.main().members = append(s.main().members, at.member)
		}
		if observed.Facts[name] != nil {
			s.hosts, s.main().sites = append(s.hosts, at.host), append(s.main().sites, at)
			s.clusters[1].sites = append(s.clusters[1].sites, &site{host: at.host, service: spec.EventsService})
		}
	}
	observed.Running = s.Running()
	want, found := source.With(observed).Build()
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return s, want
}

func (f fleet) site(name string, paths spec.Paths) *site {
	h := &host.Host{Name: name, InScope: true, Paths: paths, Snapshot: host.Snapshot{
		Files: f[name], Present: map[string]bool{"/var/lib/etcd/member/wal": f[name] != nil}, Outputs: map[string]string{"etcd": "etcd Version: 3.5.16"},
	}}
	s := &site{host: h, service: spec.MainService}
	if s.read(); s.defined == nil {
		return s
	}
	id := uint64(name[1] - '0')
	s.running = s.defined.settings
	s.status = &status{StatusResponse: &pb.StatusResponse{Header: &pb.ResponseHeader{MemberId: id}, Leader: 1}, version: s.defined.version}
	s.member = &member{status: s.status, Member: &pb.Member{
		ID: id, Name: s.running["name"], PeerURLs: s.running.List("initial-advertise-peer-urls"), ClientURLs: s.running.List("advertise-client-urls"),
	}}
	return s
}

// rewritten is the fleet once every member has the files that etcdspray gives it.
func (f fleet) rewritten(t *testing.T, vars ...string) fleet {
	t.Helper()
	s, want := f.observe(t, "n1 n2 n3", vars...)
	next := fleet{}
	for _, m := range want.Main().Members {
		start := spec.Founding(want.Main().Members)
		next[m.Host.Name] = s.main().define(s.main().site(m.Host.Name), m, start).snapshot().Files
	}
	return next
}

type noClients struct{}

func (noClients) InUse() bool                             { return false }
func (noClients) AllUsable() bool                         { return true }
func (noClients) Files(string) (string, spec.Pair)        { return "", spec.Pair{} }
func (noClients) Rewire(spec.Storage) (tasks.Plan, error) { return nil, nil }
func (noClients) Stop() tasks.Plan                        { return nil }

// solved gives the moves of the main cluster, and why its members would restart.
func solved(t *testing.T, s *State, want *spec.Cluster, opts Options) (moves, drift string) {
	t.Helper()
	opts.Clients = noClients{}
	rollouts, err := s.newPlanner(want, opts).solve()
	if err != nil {
		t.Fatal(err)
	}
	var reasons []string
	for _, o := range rollouts[0].occupants {
		reasons = append(reasons, o.drift...)
	}
	slices.Sort(reasons)
	return describe(rollouts[0].moves...), strings.Join(slices.Compact(reasons), ", ")
}
