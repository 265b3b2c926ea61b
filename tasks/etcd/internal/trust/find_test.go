package trust_test

import (
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

func TestCAComesFromMostSurvivors(t *testing.T) {
	ours := statetest.Must(pki.NewAuthority("ours", 2048, time.Hour))
	other := statetest.Must(pki.NewAuthority("other", 2048, time.Hour))
	for _, firstHasData := range []bool{false, true} {
		f := statetest.Foreign(spec.TypeHost)
		for name, ca := range map[string]*pki.Authority{"n1": other, "n2": ours, "n3": ours} {
			f[name]["/etc/ssl/etcd/ssl/ca.pem"] = ca.Cert
			f[name]["/etc/ssl/etcd/ssl/ca-key.pem"] = ca.Key
		}
		_, observed := f.Observe(t, "n1 n2 n3")
		observed.Main().On("n1").HasData = firstHasData
		got := trust.Find(observed.Main().Instances, spec.Login{})
		if got.Signer == nil || !got.Signer.Certificate.Equal(ours.Certificate) {
			t.Errorf("the first host has data: %t; the CA is that of %s", firstHasData, got.Source)
		}
	}
}

func TestNoCAIsMadeWhileAMemberHasData(t *testing.T) {
	want, _ := statetest.Files{}.Observe(t, "n1")
	for _, hasData := range []bool{false, true} {
		settled, err := trust.Trust{}.Settle(want, hasData)
		if (settled.Signer == nil) != hasData || (err != nil) != hasData {
			t.Errorf("with data: %t; got the signer %v and %v", hasData, settled.Signer, err)
		}
	}
}
