package etcd

import (
	"cmp"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Report is one cluster, for status.
type Report struct {
	Healthy   bool     `json:"healthy"`
	ClusterID string   `json:"cluster_id"`
	Members   []Member `json:"members"`
	Alarms    []string `json:"alarms"`
	// NewestBackup is the time of the newest scheduled snapshot on any host.
	NewestBackup time.Time `json:"newest_backup,omitzero"`
}

// Member is one line of a Report.
type Member struct {
	Name    string    `json:"name"`
	ID      string    `json:"id"`
	Host    string    `json:"host"`
	Version string    `json:"version"`
	Type    spec.Type `json:"type"`
	Leader  bool      `json:"leader"`
	Learner bool      `json:"learner"`
	Healthy bool      `json:"healthy"`
	// State is a word or two: healthy, no leader, stopped, unreachable and the like.
	State      string   `json:"state"`
	ClientURLs []string `json:"client_urls"`
	PeerURLs   []string `json:"peer_urls"`
	Size       int64    `json:"db_size"`
	SizeInUse  int64    `json:"db_size_in_use"`
	Quota      int64    `json:"db_quota"`
	RaftIndex  uint64   `json:"raft_index"`
}

// Report describes one of the inventory's clusters, and lists what is wrong with it.
func (s *State) Report(want *spec.Cluster, etcd *spec.Etcd) (Report, []spec.Problem) {
	s.Match(want)
	c := s.cluster(etcd.Service)
	r := Report{Members: []Member{}, Alarms: append([]string{}, c.alarms()...), NewestBackup: c.newestBackup()}
	if c.clusterID != 0 {
		r.ClusterID = hexID(c.clusterID)
	}
	for _, m := range c.members {
		r.Members = append(r.Members, c.describe(m, c.siteOf(m)))
	}
	// With no member list, the hosts are all there is to tell of.
	for _, site := range c.sites {
		if len(c.members) == 0 && (site.hasData || !site.host.Reachable() && etcd.Member(site.host.Name) != nil) {
			r.Members = append(r.Members, c.describe(nil, site))
		}
	}
	d := diagnosis{cluster: c, wanted: etcd, report: r}
	d.run()
	r.Healthy = len(d.problems) == 0
	return r, d.problems
}

func (c *cluster) describe(m *member, s *site) Member {
	line := Member{State: stateOf(m, s), Healthy: m.healthy(), Leader: m.leads(), ClientURLs: []string{}, PeerURLs: []string{}}
	if s != nil {
		line.Host, line.Name = s.host.Name, s.settings()["name"]
		if s.defined != nil {
			line.Type = s.defined.kind
		}
		if v := s.version(); !v.IsZero() {
			line.Version = v.String()
		}
	}
	if m == nil {
		return line
	}
	line.Name, line.ID, line.Learner = cmp.Or(m.Name, line.Name), hexID(m.ID), m.IsLearner
	line.ClientURLs, line.PeerURLs, line.Quota = append(line.ClientURLs, m.ClientURLs...), m.PeerURLs, c.quota(m)
	if st := m.status; st != nil {
		line.Version, line.Size, line.SizeInUse, line.RaftIndex = st.version.String(), st.DbSize, st.DbSizeInUse, st.RaftIndex
	}
	return line
}

func stateOf(m *member, s *site) string {
	switch {
	case m.healthy():
		return "healthy"
	case m != nil && m.status != nil && m.IsLearner:
		return "learner"
	case m != nil && m.status != nil && m.status.Leader == 0:
		return "no leader"
	case m != nil && m.status != nil:
		return "unhealthy"
	case s == nil || !s.host.Reachable():
		return "unreachable"
	case m != nil && !m.started():
		return "never started"
	case !s.hasData:
		return "no data"
	case s.running == nil:
		return "stopped"
	}
	return "not answering"
}

func (c *cluster) newestBackup() time.Time {
	var newest time.Time
	for _, s := range c.sites {
		if taken, err := time.Parse("snapshot-20060102T150405Z.db", s.host.Outputs["backups "+c.service.Name]); err == nil && taken.After(newest) {
			newest = taken
		}
	}
	return newest
}
