package resolve

import (
	"flag"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

var update = flag.Bool("update", false, "rewrite docs/variables.md and testdata/schema.txt")

func build(t *testing.T, s *Source) *spec.Cluster {
	t.Helper()
	c, found := s.Build(s.Roles().Workers...)
	if err := found.Err(); err != nil {
		t.Fatal(err)
	}
	return c
}

func validate(s *Source) rules.Findings {
	_, found := s.Validate(Checks{Workers: s.Roles().Workers})
	return found
}

// expect validates each archive, and wants one finding that begins as given, or none for "".
func expect(t *testing.T, cases map[string]string) {
	t.Helper()
	for archive, want := range cases {
		got := spectest.Lines(validate(load(t, archive)))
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

func golden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		spectest.Write(t, path, []byte(got))
	}
	if want := string(spectest.Must(os.ReadFile(path))); want != got {
		t.Errorf("%s has drifted; run `go test ./internal/spec/resolve -update`:\n%s", path, udiff.Unified("file", "code", want, got))
	}
}

func address(device, ip string) spec.Address {
	return spec.Address{Interface: device, IP: netip.MustParseAddr(ip)}
}

func load(t testing.TB, archive string) *Source {
	t.Helper()
	return New(spectest.Inventory(t, archive))
}
