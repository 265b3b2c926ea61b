package maintenance

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// Snapshot streams the database of a member whose data is intact, and spares the leader if it can.
func Snapshot(ctx context.Context, c *state.Cluster, w io.Writer) (backup.Origin, error) {
	if err := cmp.Or(c.CheckSplit(), c.CheckLogin()); err != nil {
		return backup.Origin{}, err
	}
	intact, err := c.IntactMembers(ctx)
	if err != nil {
		return backup.Origin{}, err
	}
	if len(intact) == 0 {
		return backup.Origin{}, fmt.Errorf("no member of %s is healthy, so none is known to be up to date; see `etcdspray status`",
			c.Service.Name)
	}
	m := intact[max(0, slices.IndexFunc(intact, func(m *client.Member) bool { return !m.IsLeader() }))]
	origin := backup.Origin{
		Cluster: c.Service.Name, ClusterID: client.Hex(c.ClusterID), Member: m.String(), EtcdVersion: m.Status.Version.String(),
		RevisionAtStart: m.Status.Header.GetRevision(),
	}
	if err := m.Snapshot(ctx, w); err != nil {
		return origin, fmt.Errorf("snapshot of %s: %w", m, err)
	}
	return origin, nil
}
