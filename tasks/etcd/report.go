package etcd

import (
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/certs"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/diagnosis"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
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

// These are no aliases, since a released type must stay in its package.
type (
	// Member is one line of a Report.
	Member diagnosis.Member
	// Certificate is one copy of a certificate on one host.
	Certificate certs.Certificate
)

// Report describes one of the inventory's clusters, and lists what is wrong with it.
func (s *State) Report(want *spec.Cluster, etcd *spec.Etcd) (Report, []spec.Problem) {
	_, matched := state.Match(want, s.etcd)
	found, problems := diagnosis.Describe(matched.Cluster(etcd.Service), etcd)
	members := make([]Member, len(found.Members))
	for i, m := range found.Members {
		members[i] = Member(m)
	}
	return Report{found.Healthy, found.ClusterID, members, found.Alarms, found.NewestBackup}, problems
}

// ListCertificates finds every copy in the hosts' certificate directories.
func (s *State) ListCertificates(want *spec.Cluster, clients spec.EtcdClients) []Certificate {
	want, matched := state.Match(want, s.etcd)
	all := []Certificate{}
	for _, c := range certs.List(want, matched, clients) {
		all = append(all, Certificate(c))
	}
	return all
}

// IsRotating reports whether a rotation of the CA has begun and not ended.
func (s *State) IsRotating() bool { return s.etcd.Trust.Next != nil }
