package diagnosis

import (
	"cmp"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Report is one cluster, for status.
type Report struct {
	Healthy   bool
	ClusterID string
	Members   []Member
	Alarms    []string
	// NewestBackup is the time of the newest scheduled snapshot on any host.
	NewestBackup time.Time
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

// Describe gives one of the inventory's clusters, and lists what is wrong with it.
func Describe(c *state.Cluster, want *spec.Etcd) (Report, []spec.Problem) {
	r := Report{Members: []Member{}, Alarms: []string{}}
	if c.ClusterID != 0 {
		r.ClusterID = client.Hex(c.ClusterID)
	}
	for _, alarm := range c.Alarms() {
		r.Alarms = append(r.Alarms, alarm.String())
	}
	for _, m := range c.Members {
		r.Members = append(r.Members, describeMember(c, m, c.InstanceOf(m)))
	}
	for _, s := range c.Instances {
		// With no member list, the hosts are all there is to tell of.
		if len(c.Members) == 0 && (s.HasData || !s.Host.Reachable() && want.Member(s.Host.Name) != nil) {
			r.Members = append(r.Members, describeMember(c, nil, s))
		}
		if taken := s.NewestSnapshot(); taken.After(r.NewestBackup) {
			r.NewestBackup = taken
		}
	}
	d := diagnosis{Cluster: c, wanted: want, report: r}
	d.run()
	r.Healthy = len(d.problems) == 0
	return r, d.problems
}

func describeMember(c *state.Cluster, m *client.Member, s *instance.State) Member {
	line := Member{State: stateOf(m, s), Healthy: m.Healthy(), Leader: m.IsLeader(), ClientURLs: []string{}, PeerURLs: []string{}}
	if s != nil {
		line.Host, line.Name = s.Host.Name, s.Settings()["name"]
		if s.Defined != nil {
			line.Type = s.Defined.Type
		}
		if v := s.Version(); !v.IsZero() {
			line.Version = v.String()
		}
	}
	if m == nil {
		return line
	}
	line.Name = cmp.Or(m.Name, line.Name)
	line.ID = client.Hex(m.ID)
	line.Learner = m.IsLearner
	line.ClientURLs = append(line.ClientURLs, m.ClientURLs...)
	line.PeerURLs = m.PeerURLs
	line.Quota = c.Quota(m)
	if st := m.Status; st != nil {
		line.Version = st.Version.String()
		line.Size, line.SizeInUse = st.DbSize, st.DbSizeInUse
		line.RaftIndex = st.RaftIndex
	}
	return line
}

func stateOf(m *client.Member, s *instance.State) string {
	switch {
	case m.Healthy():
		return "healthy"
	case m != nil && m.Status != nil && m.IsLearner:
		return "learner"
	case m != nil && m.Status != nil && m.Status.Leader == 0:
		return "no leader"
	case m != nil && m.Status != nil:
		return "unhealthy"
	case s == nil || !s.Host.Reachable():
		return "unreachable"
	case m != nil && !m.HasStarted():
		return "never started"
	case !s.HasData:
		return "no data"
	case s.Running == nil:
		return "stopped"
	}
	return "not answering"
}
