package etcd

import (
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// findDrift compares the wanted member with the one that runs, which need not be the one on disk.
func (r *rollout) findDrift(o *occupant, x *seat) {
	s, m := o.site, o.want
	if s.defined == nil {
		return
	}
	if s.defined.kind != m.Host.Type {
		o.drift = append(o.drift, fmt.Sprintf("type %s to %s", s.defined.kind, m.Host.Type))
	}
	if v := s.version(); !v.IsZero() && v != m.Host.Version {
		o.drift = append(o.drift, fmt.Sprintf("version %s to %s", v, m.Host.Version))
		x.changesMinor = v.Minor != m.Host.Version.Minor
	}
	if o.drift == nil {
		o.drift = r.settingsDrift(o)
	}
	if r.hasStaleKubelet(s, m) && r.service == spec.MainService {
		o.drift = append(o.drift, "the kubelet's settings")
	}
	if o.drift == nil && s.pending {
		o.drift = []string{"files changed since it started"}
	}
	if r.CertificatesOnly && !s.pending && s.running != nil {
		o.drift, x.changesMinor = nil, false
	}
	x.drifted = o.drift != nil
	x.changesURL = x.drifted && o.member != nil && o.member.started() && !slices.Contains(o.member.ClientURLs, m.ClientURLs[0])
}

// hasStaleKubelet finds a kubelet that runs for etcd alone, with other settings than the inventory's. A new node name restarts its pods.
func (r *rollout) hasStaleKubelet(s *site, m *spec.Member) bool {
	return m.Host.Type == spec.TypeKubeadm && r.StaleKubelet != nil && r.StaleKubelet(s.host) != nil
}

func (r *rollout) settingsDrift(o *occupant) []string {
	s, wanted := o.site, r.define(o.site, o.want, spec.Start{})
	drift := s.defined.differences(s.settings(), wanted)
	if drift == nil && o.member != nil && !sameSet(o.member.PeerURLs, o.want.PeerURLs) {
		return []string{"peer URLs"}
	}
	if drift != nil || !s.definedRuntime().followsFiles() {
		return drift
	}
	// A manifest cannot be mended without a restart, as an environment file can.
	if r.couldFoundAlone(s) {
		return []string{"initial-cluster"}
	}
	return s.defined.differences(s.defined.settings, wanted)
}

// couldFoundAlone finds the founder of a cluster that has grown: if it lost its data, it would start an empty cluster.
func (r *rollout) couldFoundAlone(s *site) bool {
	settings := s.defined.settings
	alone := settings["initial-cluster-state"] == "new" && len(settings.List("initial-cluster")) == len(settings.List("initial-advertise-peer-urls"))
	everyoneThere := !slices.ContainsFunc(r.wanted.Founders(), func(m *spec.Member) bool { return !r.site(m.Host.Name).host.Usable() })
	return s.defined.ours && alone && everyoneThere && len(r.wanted.Founders()) >= 3
}
