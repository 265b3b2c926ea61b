package controlplane

import (
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func TestEtcdJoinPhasesAreThoseOfEachRelease(t *testing.T) {
	for phases, minors := range map[string][]int{
		"check-etcd control-plane-join/etcd":           {26, 30},
		"check-etcd etcd-join control-plane-join/etcd": {31, 32, 33, 34, 35},
		"check-etcd etcd-join":                         {36, 37},
	} {
		for _, minor := range minors {
			if got := strings.Join(etcdJoinPhases(spec.Version{Major: 1, Minor: minor}), " "); got != phases {
				t.Errorf("1.%d: got %s, want %s", minor, got, phases)
			}
		}
	}
}
