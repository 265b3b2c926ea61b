package diagnosis

import (
	"errors"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
)

func TestAFullDiskIsNamed(t *testing.T) {
	for free, want := range map[string]bool{"0": true, "65535": true, "65536": false, "": false} {
		cluster, observed := statetest.Foreign(spec.TypeHost).Observe(t, "n1 n2 n3")
		observed.Main().On("n2").Host.Outputs["free space in /var/lib/etcd"] = free
		_, problems := Describe(observed.Main(), cluster.Main())
		if got := len(problems) == 1 && problems[0].ID == "disk-full" && strings.Contains(problems[0].Message, "n2"); got != want {
			t.Errorf("with %q KiB free: %v", free, problems)
		}
	}
}

func TestAFailedLoginIsNotTakenForLostData(t *testing.T) {
	for _, login := range []error{nil, errors.New("refused")} {
		cluster, observed := statetest.Files{}.Observe(t, "n1 n2 n3")
		observed.Main().On("n2").Host.Err = login
		_, problems := Describe(observed.Main(), cluster.Main())
		if len(problems) != 1 || strings.Contains(problems[0].Fix, "unreachable") != (login != nil) {
			t.Errorf("with the login's error %v: %v", login, problems)
		}
	}
}
