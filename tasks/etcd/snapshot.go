package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// snapshotPatience is how long a stream may stand still.
const snapshotPatience = 5 * time.Minute

// Snapshot streams the database of a sound member, and spares the leader if it can.
func (s *State) Snapshot(ctx context.Context, service spec.Service, w io.Writer) (backup.Origin, error) {
	c := s.cluster(service)
	if err := cmp.Or(c.checkSplit(), c.checkLogin()); err != nil {
		return backup.Origin{}, err
	}
	sound, err := c.soundMembers(ctx)
	if err != nil {
		return backup.Origin{}, err
	}
	if len(sound) == 0 {
		return backup.Origin{}, fmt.Errorf("no member of %s is healthy, so none is known to be up to date; see `etcdspray status`", service.Name)
	}
	m := sound[max(0, slices.IndexFunc(sound, func(m *member) bool { return !m.leads() }))]
	origin := backup.Origin{Cluster: service.Name, ClusterID: hexID(c.clusterID), Member: m.label(), EtcdVersion: m.status.version.String()}
	var received atomic.Int64
	receive := func(ctx context.Context, etcd api) error {
		stream, err := etcd.Snapshot(ctx, &pb.SnapshotRequest{})
		for err == nil {
			var chunk *pb.SnapshotResponse
			if chunk, err = stream.Recv(); err == nil {
				received.Add(1)
				_, err = w.Write(chunk.Blob)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	}
	progress := func(context.Context) string { return fmt.Sprint(received.Load()) }
	err = tasks.WhileProgressing(ctx, snapshotPatience, progress, func(ctx context.Context) error {
		return m.endpoint.call(ctx, tasks.Forever, receive)
	})
	if err != nil {
		return origin, fmt.Errorf("snapshot of %s: %w", m.label(), err)
	}
	return origin, nil
}

// CanSign reports whether a reachable host has the key of the cluster's CA.
func (s *State) CanSign() bool { return s.trust.signer != nil }

// ReadCA fetches the cluster's CA. Its key is nil unless CanSign.
func (s *State) ReadCA(ctx context.Context) (pki.Pair, error) {
	if !s.CanSign() {
		return pki.Pair{Cert: pki.Encode(s.trust.bundle...)}, nil
	}
	ca, err := s.trust.signer.load(ctx)
	if err != nil {
		return pki.Pair{}, err
	}
	return ca.Pair, nil
}

// CA is ReadCA, and is empty if that fails.
//
// Deprecated: use ReadCA.
func (s *State) CA() pki.Pair {
	ca, _ := s.ReadCA(context.Background())
	return ca
}
