package certs

import (
	"path"
	"slices"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
)

func TestNoKeyIsListedAsNotInUse(t *testing.T) {
	ca, f := statetest.Must(pki.NewAuthority("ca", 1024, time.Hour)), statetest.Foreign(spec.TypeHost)
	both := slices.Concat(ca.Cert, ca.Key)
	for file, content := range map[string][]byte{"ca.pem": ca.Cert, "ca-key.pem": both, "ca-next.pem": both, "member-gone.pem": ca.Cert} {
		f["n1"]["/etc/ssl/etcd/ssl/"+file] = content
	}
	want, observed := f.Observe(t, "n1 n2 n3")
	var spare []string
	for _, cert := range List(want, observed, spec.EtcdClients{}) {
		if !cert.InUse {
			spare = append(spare, path.Base(cert.File))
		}
	}
	if !slices.Equal(spare, []string{"member-gone.pem"}) {
		t.Errorf("not in use: %v", spare)
	}
}
