package state_test

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
)

func TestAQuotaIsNotLoweredBelowTheDatabase(t *testing.T) {
	for _, c := range []struct {
		name          string
		size          int64
		running, next string
		refused       bool
	}{
		{"lowered, with room", 100, "900", "200", false},
		{"lowered too far", 100, "900", "100", true},
		{"left to the default", 3 << 30, "8589934592", "", true},
		{"switched off", 100, "900", "-1", false},
		{"full already, and kept", 1000, "900", "900", false},
		{"full already, and raised a little", 1000, "900", "950", false},
	} {
		_, observed := statetest.Foreign(spec.TypeHost).Observe(t, "n1 n2 n3")
		at := observed.Main().On("n1")
		at.Status.DbSize = c.size
		at.Running["quota-backend-bytes"] = c.running
		err := observed.Main().CheckQuota(at.Member, etcdflag.Settings{"quota-backend-bytes": c.next})
		if (err != nil) != c.refused {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
