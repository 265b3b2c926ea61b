package maintenance

import (
	"errors"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
)

func TestDefragTakesTheLeaderLastAndClearsAFullCluster(t *testing.T) {
	for alarm, want := range map[string]string{
		"":                         "etcd.defragment n2, etcd.defragment n3, etcd.defragment n1",
		"memberID:1 alarm:NOSPACE": "etcd.compact n2, etcd.defragment n2, etcd.defragment n3, etcd.defragment n1, etcd.clear-alarm n2",
	} {
		_, observed := statetest.Foreign(spec.TypeHost).Observe(t, "n1 n2 n3")
		observed.Main().On("n1").Status.Errors = []string{alarm}
		var got []string
		for _, task := range statetest.Must(PlanDefrag(observed.Main(), false)).Plan.Tasks() {
			got = append(got, task.ID+" "+task.Host)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("with %q: got %v", alarm, got)
		}
	}
}

func TestDefragNeedsConsentWithoutAMargin(t *testing.T) {
	_, observed := statetest.Foreign(spec.TypeHost).Observe(t, "n1 n2 n3")
	observed.Main().On("n3").Status.Unhealthy = errors.New("it has no leader")
	if _, err := PlanDefrag(observed.Main(), false); !errors.Is(err, solver.ErrDowntime) {
		t.Errorf("got %v", err)
	}
}
