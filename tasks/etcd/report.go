package etcd

import (
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/certs"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/diagnosis"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

type (
	// Report is one cluster, for status.
	Report = diagnosis.Report
	// Member is one line of a Report.
	Member = diagnosis.Member
	// Certificate is one copy of a certificate on one host.
	Certificate = certs.Certificate
)

// Report describes one of the inventory's clusters, and lists what is wrong with it.
func (s *State) Report(want *spec.Cluster, etcd *spec.Etcd) (Report, []spec.Problem) {
	_, matched := state.Match(want, s.etcd)
	return diagnosis.Describe(matched.Cluster(etcd.Service), etcd)
}

// ListCertificates finds every copy in the hosts' certificate directories.
func (s *State) ListCertificates(want *spec.Cluster, clients spec.EtcdClients) []Certificate {
	want, matched := state.Match(want, s.etcd)
	return certs.List(want, matched, clients)
}

// IsRotating reports whether a rotation of the CA has begun and not ended.
func (s *State) IsRotating() bool { return s.etcd.Trust.Next != nil }
