// Package solver orders the changes to an etcd cluster so that none costs quorum.
// It knows no hosts, so every sequence of steps can be tested without any.
package solver

import "slices"

// Cluster is a cluster boiled down to what bears on quorum.
type Cluster struct {
	Members []*Member
	// Listed tells that a member gave the member list. If none did, those with data are taken for voters.
	Listed bool
	// InUse tells that API servers are wired to the cluster, so it has existed.
	InUse bool
	// AllRewirable tells that this run can change every API server.
	AllRewirable  bool
	AllowDowntime bool
}

// Role is what the inventory asks of a host.
type Role int

// The roles.
const (
	Unlisted Role = iota
	Permanent
	Bootstrap
)

// Status is what the member list says.
type Status int

// The statuses.
const (
	NotMember Status = iota
	Learner
	Voter
)

// Member is a host that has a member or could have one, or a member on no known host.
type Member struct {
	// Name is the host's, or the member's if it has no host.
	Name   string
	Role   Role
	Status Status
	// Reachable tells that the host was observed, and Usable that this run may change it.
	Reachable, Usable bool
	// Started tells that the member has run at some time.
	Started          bool
	HasData, Running bool
	Healthy, Leader  bool
	// OtherCluster is a host whose data is another cluster's.
	OtherCluster bool
	// HasFiles tells that the host has a definition or data.
	HasFiles bool
	// FirstStart tells that the first start of the cluster was cut short, and Retired that a bootstrap member has served.
	FirstStart, Retired bool
	// Drifted asks for a restart, which may change the member's minor version or its client URL.
	Drifted, ChangesMinor, ChangesURL bool
	// MayRemove and MayReplace are the user's consent to remove the member, or to make it anew.
	MayRemove, MayReplace bool
}

// Action is what a step does.
type Action int

// Create, StartAll and Rewire concern several members at once, and the others one.
const (
	Create Action = iota
	StartAll
	Rewire
	AddLearner
	Start
	Promote
	Restart
	Remove
	Wipe
)

// Step is one change. A Rewire points the API servers at its members.
type Step struct {
	Action  Action
	Members []*Member
}

// IsVoter reports whether the member has a vote.
func (m *Member) IsVoter() bool { return m.Status == Voter }

func (m *Member) isHealthyVoter() bool { return m.Status == Voter && m.Healthy }
func (m *Member) isPermanent() bool    { return m.Role == Permanent }
func (m *Member) isBootstrap() bool    { return m.Role == Bootstrap }

func (c *Cluster) where(match func(*Member) bool) []*Member {
	return slices.DeleteFunc(slices.Clone(c.Members), func(m *Member) bool { return !match(m) })
}

func (c *Cluster) has(match func(*Member) bool) bool { return slices.ContainsFunc(c.Members, match) }

func quorum(voters int) int { return voters/2 + 1 }

func (c *Cluster) voters() int        { return len(c.where((*Member).IsVoter)) }
func (c *Cluster) healthyVoters() int { return len(c.where((*Member).isHealthyVoter)) }
func (c *Cluster) hasQuorum() bool    { return c.Listed && c.healthyVoters() >= quorum(c.voters()) }

// apply changes the model as a step that succeeds changes the cluster.
func (c *Cluster) apply(step Step) {
	for _, m := range step.Members {
		switch step.Action {
		case Create:
			c.Listed = true
			m.Status = Voter
			m.run()
		case StartAll, Start, Restart:
			m.run()
		case AddLearner:
			m.Status = Learner
			m.Started = false
		case Promote:
			m.Status = Voter
			m.Healthy = true
		case Remove:
			m.Status = NotMember
			m.Healthy, m.Leader = false, false
		case Wipe:
			m.HasData, m.HasFiles, m.Running, m.OtherCluster = false, false, false, false
			m.MayReplace = false
			m.Retired = m.isBootstrap()
		case Rewire:
		}
	}
}

func (m *Member) run() {
	m.Started, m.HasData, m.HasFiles, m.Running = true, true, true, true
	m.Drifted, m.ChangesMinor, m.ChangesURL = false, false, false
	m.Healthy = m.Status == Voter
	m.Leader = false
	m.FirstStart = false
}

func names(members []*Member) []string {
	list := make([]string, len(members))
	for i, m := range members {
		list[i] = m.Name
	}
	return list
}
