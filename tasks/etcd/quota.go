package etcd

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

const defaultQuota = 2 << 30

// quota is that of the member's process, if its host is known.
func (c *cluster) quota(m *member) int64 {
	if s := c.siteOf(m); s != nil {
		if quota := quotaIn(s.settings()); quota > 0 {
			return quota
		}
	}
	if m.status != nil && m.status.DbSizeQuota > 0 {
		return m.status.DbSizeQuota
	}
	return defaultQuota
}

// quotaIn is zero for etcd's default, and negative for no quota.
func quotaIn(settings etcdflag.Settings) int64 {
	quota, _ := strconv.ParseInt(settings["quota-backend-bytes"], 10, 64)
	return quota
}

// checkQuota refuses to lower a quota to below the database: the member would start well, and the next write would stop all writes.
func (c *cluster) checkQuota(m *member, next *definition) error {
	quota := cmp.Or(quotaIn(next.settings), defaultQuota)
	if m.status == nil || quota < 0 || quota >= c.quota(m) || m.status.DbSize < quota {
		return nil
	}
	return fmt.Errorf("%s holds %d bytes, so a quota of %d would stop all writes; raise etcd_quota_backend_bytes, or run `etcdspray defrag` first",
		m.label(), m.status.DbSize, quota)
}
