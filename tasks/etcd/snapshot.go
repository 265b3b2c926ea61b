package etcd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// snapshotTimeout only ends a stream that would never end; a dead connection is noticed long before.
const snapshotTimeout = 6 * time.Hour

// Snapshot streams the database of a healthy member, and spares the leader if it can.
func (s *State) Snapshot(ctx context.Context, service spec.Service, w io.Writer) (backup.Origin, error) {
	c := s.cluster(service)
	m := c.find(func(m *member) bool { return m.healthy() && !m.leads() })
	if m == nil {
		m = c.find((*member).healthy)
	}
	if m == nil {
		return backup.Origin{}, fmt.Errorf("no member of %s is healthy, so none is known to be up to date; see `etcdspray status`", service.Name)
	}
	origin := backup.Origin{Cluster: service.Name, ClusterID: hexID(c.clusterID), Member: m.label(), EtcdVersion: m.status.version.String()}
	err := m.endpoint.call(ctx, snapshotTimeout, func(ctx context.Context, etcd api) error {
		stream, err := etcd.Snapshot(ctx, &pb.SnapshotRequest{})
		for err == nil {
			var chunk *pb.SnapshotResponse
			if chunk, err = stream.Recv(); err == nil {
				_, err = w.Write(chunk.Blob)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		return origin, fmt.Errorf("snapshot of %s: %w", m.label(), err)
	}
	return origin, nil
}

// CA is the cluster's CA. Its key is nil if no host in reach has it.
func (s *State) CA() pki.Pair {
	if s.trust.signer == nil {
		return pki.Pair{Cert: pki.Encode(s.trust.bundle...)}
	}
	return s.trust.signer.Pair
}
