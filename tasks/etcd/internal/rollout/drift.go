package rollout

import (
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

func (r *rollout) describeDrift(m *member) {
	m.drift = r.findDrift(m)
	if m.drift != nil {
		running := m.Instance.Version()
		m.model.Drifted = true
		m.model.ChangesMinor = !running.IsZero() && running.Minor != m.Want.Host.Version.Minor
		m.model.ChangesURL = m.Listed != nil && m.Listed.HasStarted() && !slices.Contains(m.Listed.ClientURLs, m.Want.ClientURLs[0])
	}
	// Updating a learner's URLs promotes it by accident in most releases, and it has nothing to lose.
	if m.Listed != nil && m.Listed.IsLearner && !m.model.MayRemove && m.changesPeerURLs() {
		m.model.MayReplace = true
	}
}

func (m *member) changesPeerURLs() bool { return !sameSet(m.Listed.PeerURLs, m.Want.PeerURLs) }

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

// findDrift compares the wanted member with the one that runs, which need not be the one on disk.
func (r *rollout) findDrift(m *member) []string {
	s, want := m.Instance, m.Want.Host
	if s.Defined == nil || r.CertificatesOnly && !s.NeedsRestart && s.Running != nil {
		return nil
	}
	var drift []string
	if s.Defined.Type != want.Type {
		drift = append(drift, fmt.Sprintf("type %s to %s", s.Defined.Type, want.Type))
	}
	if v := s.Version(); !v.IsZero() && v != want.Version {
		drift = append(drift, fmt.Sprintf("version %s to %s", v, want.Version))
	}
	if drift == nil {
		drift = r.settingsDrift(m)
	}
	if s.Service == spec.MainService && !s.KubeletUpdate(m.Want).IsZero() {
		drift = append(drift, "the kubelet's settings")
	}
	if drift == nil && s.NeedsRestart {
		return []string{"files changed since it started"}
	}
	return drift
}

func (r *rollout) settingsDrift(m *member) []string {
	s := m.Instance
	wanted := s.Define(m.Want, spec.Start{})
	drift := s.Defined.Differences(s.Settings(), wanted)
	if drift == nil && m.Listed != nil && m.changesPeerURLs() {
		return []string{"peer URLs"}
	}
	if drift != nil || !s.DefinedRuntime().FollowsFiles() {
		return drift
	}
	// A manifest cannot be corrected without a restart, as an environment file can.
	if r.couldStartAlone(s) {
		return []string{"initial-cluster"}
	}
	return s.Defined.Differences(s.Defined.Settings, wanted)
}

// couldStartAlone finds the first member of a cluster that has grown: if it lost its data, it would start an empty cluster.
func (r *rollout) couldStartAlone(s *instance.State) bool {
	settings, members := s.Defined.Settings, r.wanted.InitialMembers()
	knowsOnlyItself := len(settings.List("initial-cluster")) == len(settings.List("initial-advertise-peer-urls"))
	allUsable := !slices.ContainsFunc(members, func(m *spec.Member) bool { return !r.cluster.On(m.Host.Name).Host.Usable() })
	return s.Defined.Ours && settings["initial-cluster-state"] == "new" && knowsOnlyItself && allUsable && len(members) >= 3
}
