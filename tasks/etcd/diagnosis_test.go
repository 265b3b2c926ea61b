package etcd

import (
	"errors"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func TestAFullDiskIsNamed(t *testing.T) {
	for free, want := range map[string]bool{"0": true, "65535": true, "65536": false, "": false} {
		s, cluster := foreignFleet(spec.TypeHost).observe(t, "n1 n2 n3")
		s.main().site("n2").host.Outputs["free space in /var/lib/etcd"] = free
		_, problems := s.Report(cluster, cluster.Main())
		if got := len(problems) == 1 && problems[0].ID == "disk-full" && strings.Contains(problems[0].Message, "n2"); got != want {
			t.Errorf("with %q KiB free: %v", free, problems)
		}
	}
}

func TestAFailedLoginIsNotTakenForLostData(t *testing.T) {
	for _, login := range []error{nil, errors.New("refused")} {
		s, cluster := fleet{}.observe(t, "n1 n2 n3")
		s.main().site("n2").host.Err = login
		_, problems := s.Report(cluster, cluster.Main())
		if len(problems) != 1 || strings.Contains(problems[0].Fix, "out of reach") != (login != nil) {
			t.Errorf("with the login's error %v: %v", login, problems)
		}
	}
}
