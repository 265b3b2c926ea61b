//go:build e2e

package e2e

import (
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func (c *cluster) isHealthy(hosts ...*lab.Host) {
	c.Helper()
	for _, port := range c.ports() {
		c.eventually("every member is healthy", func() bool { return c.tryEtcdctl(port, hosts, "endpoint", "health").code == 0 })
	}
}

// hasVoters checks that each cluster is exactly these hosts, all of them voters, and that their hashes agree.
func (c *cluster) hasVoters(hosts ...*lab.Host) {
	c.Helper()
	for _, port := range c.ports() {
		var listed, answering []uint64
		for _, m := range c.members(port, hosts...).Members {
			listed = append(listed, m.ID)
			if m.IsLearner {
				c.Fatalf("%s is a learner", m.Name)
			}
		}
		statuses := c.statuses(port, hosts...)
		for _, s := range statuses {
			answering = append(answering, s.Status.Header.MemberID)
		}
		c.equal("members", slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(answering)))
		c.eventually("the members' hashes agree", func() bool { return c.hashesAgree(port, hosts) })
	}
}

func (c *cluster) hashesAgree(port int, hosts []*lab.Host) bool {
	revision := c.statuses(port, hosts[0])[0].Status.Header.Revision
	r := c.tryEtcdctl(port, hosts, "endpoint", "hashkv", "--rev", fmt.Sprint(revision), "-w", "json")
	if r.code != 0 {
		// Right after a restore the newest revision is also compacted, and only "the latest" can be asked for.
		r = c.tryEtcdctl(port, hosts, "endpoint", "hashkv", "-w", "json")
	}
	if r.code != 0 {
		return false
	}
	hashes := decode[[]struct{ HashKV struct{ Hash uint32 } }](c, r.stdout)
	return len(hashes) == len(hosts) && len(slices.Compact(hashes)) == 1
}
