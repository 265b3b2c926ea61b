package etcd

import (
	"errors"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func TestChangesGoToTheLeaderAndThenToOtherHealthyMembers(t *testing.T) {
	s, _ := foreignFleet(spec.TypeHost).observe(t, "n1 n2 n3")
	for _, m := range s.main().members {
		m.status.Leader = 3
	}
	s.main().byID(2).status.unhealthy = errors.New("it has no leader")
	var order []string
	for _, m := range s.main().leaderFirst() {
		order = append(order, m.Name)
	}
	if got := strings.Join(order, " "); got != "etcd3 etcd1" {
		t.Fatalf("got %s", got)
	}
}
