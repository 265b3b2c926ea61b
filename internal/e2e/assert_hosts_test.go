//go:build e2e

package e2e

import (
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// processesScript leaves out what comes and goes by itself: a daemon's forks, and a kubelet that fails for lack of a configuration.
const processesScript = `pgrep -l -x 'etcd|kube-apiserver' || :
pgrep -l -x -P 1 'containerd|dockerd' || :
! ls /var/lib/kubelet/*.yaml >/dev/null 2>&1 || pgrep -l -x -P 1 kubelet || :`

// hostState lists the files, with their times, and the processes of the hosts that are on.
func (c *cluster) hostState() map[string]string {
	return c.eachHost(`find /etc /usr/local /opt /var/lib/etcdspray /var/backups -xdev -printf '%p %m %u %s %T@\n' 2>/dev/null | sort
ls -d /var/lib/etcd* 2>/dev/null || :
` + processesScript)
}

// changesNothing fails if something changes a file or restarts a process on any host.
func (c *cluster) changesNothing(during func()) {
	c.Helper()
	before := c.hostState()
	during()
	c.equal("the hosts", c.hostState(), before)
}

// restartsNothing fails if something restarts a process on any host.
func (c *cluster) restartsNothing(during func()) {
	c.Helper()
	before := c.eachHost(processesScript)
	during()
	c.equal("processes", c.eachHost(processesScript), before)
}

// isIdempotent checks that one more apply has nothing to do, and does nothing.
func (c *cluster) isIdempotent(flags ...string) {
	c.Helper()
	c.changesNothing(func() { c.equal("changes", c.changes("apply "+strings.Join(flags, " ")), []change{}) })
}

// isCleared checks that a former member's host has no process, no definition, no data and no keys in their old places.
func (c *cluster) isCleared(h *lab.Host, dataDir string) {
	c.Helper()
	left := c.on(h, "pgrep -a -x etcd || ls -d /etc/etcd*.env /etc/ssl/etcd/ssl "+dataDir+"*/member 2>/dev/null | grep -v aside || :")
	c.equal("what is left on "+h.Name, left, "")
}

// runs checks a part of the command line or the environment of every etcd process on the hosts.
func (c *cluster) runs(flag, value string, hosts ...*lab.Host) {
	c.Helper()
	variable := "ETCD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	for _, h := range hosts {
		found := c.on(h, fmt.Sprintf(`for p in $(pgrep -x etcd); do cat /proc/$p/cmdline /proc/$p/environ | tr '\0' '\n'; done |
grep -c -x -F -e '--%s=%s' -e '%s=%[2]s' || :`, flag, value, variable))
		c.equal("processes with "+flag+"="+value+" on "+h.Name, found, fmt.Sprint(len(c.ports())))
	}
}
