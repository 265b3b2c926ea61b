package etcd

import (
	"context"
	"io"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/maintenance"
)

// Snapshot streams the database of a member whose data is intact, and spares the leader if it can.
func (s *State) Snapshot(ctx context.Context, service spec.Service, w io.Writer) (backup.Origin, error) {
	return maintenance.Snapshot(ctx, s.etcd.Cluster(service), w)
}

// CanSign reports whether a reachable host has the key of the cluster's CA.
func (s *State) CanSign() bool { return s.etcd.Trust.Signer != nil }

// ReadCA fetches the cluster's CA. Its key is nil unless CanSign.
func (s *State) ReadCA(ctx context.Context) (pki.Pair, error) {
	if !s.CanSign() {
		return pki.Pair{Cert: pki.Encode(s.etcd.Trust.Bundle...)}, nil
	}
	ca, err := s.etcd.Trust.Signer.Load(ctx)
	if err != nil {
		return pki.Pair{}, err
	}
	return ca.Pair, nil
}
