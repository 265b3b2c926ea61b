package spec_test

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestWithInheritedLeavesTheMemberAsItIs(t *testing.T) {
	member := func() spec.Member {
		return spec.Member{
			PeerURLs: []string{"peer"}, ClientURLs: []string{"client"},
			Settings: etcdflag.Settings{"name": "a", "max-wals": "5"}, Environment: map[string]string{"GOGC": "50"},
			Defaulted: map[string]bool{"max-wals": true},
		}
	}
	m := member()
	got := m.WithInherited(etcdflag.Settings{"max-wals": "9", "cors": "*"}, map[string]string{"GOGC": "1", "TZ": "UTC"})
	spectest.Equal(t, "settings", got.Settings, etcdflag.Settings{"name": "a", "max-wals": "9", "cors": "*"})
	spectest.Equal(t, "environment", got.Environment, map[string]string{"GOGC": "50", "TZ": "UTC"})
	spectest.Equal(t, "asks", [2]bool{got.Asks("name"), got.Asks("cors")}, [2]bool{true, false})
	got.PeerURLs[0] = "other"
	got.ClientURLs[0] = "other"
	spectest.Equal(t, "the member", m, member())
	spectest.Equal(t, "an empty member", spec.Member{}.WithInherited(m.Settings, nil).Settings, m.Settings)
}
