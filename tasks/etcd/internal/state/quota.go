package state

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
)

const defaultQuota = 2 << 30

// QuotaIn gives the quota under some settings. It is negative for none.
func QuotaIn(settings etcdflag.Settings) int64 { return cmp.Or(QuotaFlag(settings), defaultQuota) }

// QuotaFlag is zero for etcd's default.
func QuotaFlag(settings etcdflag.Settings) int64 {
	quota, _ := strconv.ParseInt(settings["quota-backend-bytes"], 10, 64)
	return quota
}

// Quota is that of the member's process, if its host is known.
func (c *Cluster) Quota(m *client.Member) int64 {
	if s := c.InstanceOf(m); s != nil && QuotaFlag(s.Settings()) > 0 {
		return QuotaFlag(s.Settings())
	}
	if m.Status != nil && m.Status.DbSizeQuota > 0 {
		return m.Status.DbSizeQuota
	}
	return defaultQuota
}

// CheckQuota refuses to lower a quota to below the database: the member would start well, and the next write would stop all writes.
func (c *Cluster) CheckQuota(m *client.Member, next etcdflag.Settings) error {
	quota := QuotaIn(next)
	if m.Status == nil || quota < 0 || quota >= c.Quota(m) || m.Status.DbSize < quota {
		return nil
	}
	return fmt.Errorf("%s holds %d bytes, so a quota of %d would stop all writes; "+
		"raise etcd_quota_backend_bytes, or run `etcdspray defrag` first", m, m.Status.DbSize, quota)
}
