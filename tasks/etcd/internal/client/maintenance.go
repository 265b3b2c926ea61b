package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"

	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/tasks"
)

const (
	// DatabaseTimeout is for work on a whole database that shows no progress.
	DatabaseTimeout = 30 * time.Minute
	// SnapshotTimeout is how long a snapshot may stand still.
	SnapshotTimeout = 5 * time.Minute
)

// Defragment takes as long as the context lasts.
func (m *Member) Defragment(ctx context.Context) error {
	return m.Endpoint.call(ctx, tasks.Forever, func(ctx context.Context, etcd api) error {
		_, err := etcd.Defragment(ctx, &pb.DefragmentRequest{})
		return err
	})
}

// AwaitHealth waits until the member serves again.
func (m *Member) AwaitHealth(ctx context.Context) error {
	return tasks.Until(ctx, StartTimeout, func(ctx context.Context) error {
		s, err := m.Endpoint.Status(ctx)
		if err != nil {
			return err
		}
		return s.Unhealthy
	})
}

// Compact drops all history. The API server cannot do that in a full cluster, since its own compaction starts with a write.
// Every member must have finished before it defragments, or it keeps the pages.
func (c *Cluster) Compact() tasks.Action {
	return c.change(changeTimeout, func(ctx context.Context, _ api, list MemberList) error {
		revision := list.Find((*Member).Healthy).Status.Header.Revision
		for _, m := range list.Members {
			if !m.Healthy() {
				continue
			}
			// A repeated request is refused, and only after the member has finished the first.
			err := m.Endpoint.call(context.WithoutCancel(ctx), DatabaseTimeout, func(ctx context.Context, etcd api) error {
				_, err := etcd.Compact(ctx, &pb.CompactionRequest{Revision: revision, Physical: true})
				return err
			})
			if err != nil && !errors.Is(err, rpctypes.ErrCompacted) {
				return err
			}
		}
		return nil
	})
}

// First reads the first key with a prefix. It gives nil if there is none.
func (m *Member) First(ctx context.Context, prefix string) (value []byte, err error) {
	err = m.Endpoint.call(ctx, changeTimeout, func(ctx context.Context, etcd api) error {
		answer, err := etcd.Range(ctx, &pb.RangeRequest{Key: []byte(prefix), RangeEnd: []byte(prefix + "\xff"), Limit: 1})
		for _, kv := range answer.GetKvs() {
			value = kv.Value
		}
		return err
	})
	return value, err
}

// Snapshot streams the member's database.
func (m *Member) Snapshot(ctx context.Context, w io.Writer) error {
	w = io.MultiWriter(w, progress.Count(ctx, "saving the snapshot of "+m.String(), m.Status.DbSize))
	defer progress.End(ctx)
	var chunks atomic.Int64
	receive := func(ctx context.Context, etcd api) error {
		stream, err := etcd.Snapshot(ctx, &pb.SnapshotRequest{})
		if err != nil {
			return err
		}
		for {
			chunk, err := stream.Recv()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			chunks.Add(1)
			if _, err := w.Write(chunk.Blob); err != nil {
				return err
			}
		}
	}
	received := func(context.Context) string { return fmt.Sprint(chunks.Load()) }
	return tasks.WhileProgressing(ctx, SnapshotTimeout, received, func(ctx context.Context) error {
		return m.Endpoint.call(ctx, tasks.Forever, receive)
	})
}
