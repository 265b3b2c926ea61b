package instance

import (
	"maps"
	"testing"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/templates"
)

func unitWith(content []byte) unit {
	h := &host.Host{}
	h.Files = map[string][]byte{spec.MainService.UnitFile(): content}
	return unit{&State{Host: h, Service: spec.MainService}}
}

// FuzzUnit adopts a unit. The member's user and environment must stay, and adopting the result must change nothing.
func FuzzUnit(f *testing.F) {
	f.Add("[Unit]\nRequiresMountsFor=/var/lib/etcd\n[Service]\nUser=etcd\n# a comment\nEnvironment=A=1 \\\n  \"B=100%% b\"\n" +
		"EnvironmentFile=-/etc/etcd.env\nExecStart=/usr/local/bin/etcd --name $A\n[Install]\nWantedBy=multi-user.target\n")
	ours := []byte("[Service]\nEnvironmentFile=/etc/etcd.env\nExecStart=/usr/local/bin/etcd\n")
	f.Fuzz(func(t *testing.T, content string) {
		found := unitWith([]byte(content))
		found.applyUnit(&Definition{Type: spec.TypeHost, written: map[string]string{}}, found.Host.Files)
		if templates.IsOurs([]byte(content)) {
			return
		}
		written := found.adoptUnit(ours)
		adopted := unitWith(written)
		before, after := found.configuration(found.Host.Files), adopted.configuration(adopted.Host.Files)
		if before.user != after.user || !maps.Equal(before.environment, after.environment) {
			t.Errorf("got %+v, want %+v, from\n%s", after, before, written)
		}
		if again := adopted.adoptUnit(ours); string(again) != string(written) {
			t.Errorf("got\n%s\nwant\n%s", again, written)
		}
	})
}
