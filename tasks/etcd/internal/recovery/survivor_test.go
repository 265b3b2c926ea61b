package recovery

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/statetest"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/wal"
)

func TestASurvivorThatIsBehindIsRefused(t *testing.T) {
	at := func(cluster, term, index uint64) *wal.Position {
		entry := wal.Entry{Term: term, Index: index}
		return &wal.Position{ClusterID: cluster, Last: entry, LastWrite: entry}
	}
	for name, c := range map[string]struct {
		other   *wal.Position
		refused bool
	}{
		"level":                 {at(1, 2, 50), false},
		"one write ahead":       {at(1, 2, 51), true},
		"ahead in an old term":  {at(1, 1, 90), false},
		"of another cluster":    {at(2, 9, 90), false},
		"with a log that broke": {nil, false},
	} {
		want, observed := statetest.Foreign(spec.TypeHost).Observe(t, "n1 n2 n3")
		main := observed.Main()
		main.On("n1").WAL = at(1, 2, 50)
		main.On("n2").WAL = c.other
		r := statetest.Must(newPlanner(want, observed, Request{}).newReplacement(spec.MainService))
		if err := r.checkNewer(main.On("n1"), false); (err != nil) != c.refused {
			t.Errorf("%s: got %v", name, err)
		}
		if err := r.checkNewer(main.On("n1"), true); err != nil {
			t.Errorf("%s, with consent: got %v", name, err)
		}
	}
}
