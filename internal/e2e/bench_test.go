//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
	"github.com/etcdspray/etcdspray/internal/lab/labtest"
)

func benchCluster(b *testing.B, hosts []lab.Flavour) *cluster {
	return benchClusterIn(b, lab.Options{Hosts: hosts, EtcdOnly: true})
}

func benchClusterIn(b *testing.B, options lab.Options) *cluster {
	binary, err := product()
	if err != nil {
		b.Fatal(err)
	}
	l := labtest.Start(b, options)
	c := newCluster(b, l, binary, l.Hosts)
	c.setEtcd(c.hosts...)
	return c
}

// median times some runs of a job, each after an untimed preparation.
func median(runs int, prepare func(n int), job func()) time.Duration {
	times := make([]time.Duration, runs)
	for n := range times {
		prepare(n)
		times[n] = timed(job)
	}
	return middle(times)
}

func timed(job func()) time.Duration {
	began := time.Now()
	job()
	return time.Since(began)
}

func middle(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func nothing(int) {}

// quietly runs etcdspray without logging, since a benchmark prints all that it logs.
func (c *cluster) quietly(args ...string) *os.ProcessState {
	cmd := c.command(args...)
	if r := c.capture(cmd); r.code != 0 {
		c.Fatal(r.stderr)
	}
	return cmd.ProcessState
}

func (c *cluster) ssh(h *lab.Host, script string) {
	if out, err := c.lab.Command(c.Context(), c.lab.Tool("ssh"), lab.User+"@"+h.IP, script).CombinedOutput(); err != nil {
		c.Errorf("%v: %s", err, out)
	}
}

type timings struct{ fresh, idle, reconfigure time.Duration }

// time measures the three jobs with one tool. Each fresh run has new hosts, and nothing in any cache.
func (c *cluster) time(runs int, apply func(), afterIdle func()) timings {
	var t timings
	t.fresh = median(runs, func(int) {
		c.check(lab.Install(c.Context(), c.hosts))
		c.check(os.RemoveAll(filepath.Join(c.lab.Home, ".cache")))
	}, apply)
	t.idle = median(runs, nothing, apply)
	afterIdle()
	t.reconfigure = median(runs, func(n int) { c.vars["etcd_snapshot_count"] = fmt.Sprint(1000 + n) }, apply)
	c.runs("snapshot-count", c.vars["etcd_snapshot_count"], c.hosts...)
	delete(c.vars, "etcd_snapshot_count")
	return t
}

// BenchmarkSpeed compares etcdspray with plain SSH and, if KUBESPRAY names a checkout, with Kubespray.
func BenchmarkSpeed(b *testing.B) {
	const runs = 9
	c := benchCluster(b, lab.Hosts(3, lab.Python))
	metrics := map[string]time.Duration{}
	if checkout := os.Getenv("KUBESPRAY"); checkout != "" {
		theirs := c.timeKubespray(checkout)
		metrics["kubespray-fresh"] = theirs.fresh
		metrics["kubespray-idle"] = theirs.idle
		metrics["kubespray-reconfigure"] = theirs.reconfigure
	}
	ours := c.time(runs, func() { c.quietly("apply") }, func() {})
	login := median(runs, nothing, func() {
		var logins sync.WaitGroup
		for _, h := range c.hosts {
			logins.Go(func() { c.ssh(h, "true") })
		}
		logins.Wait()
	})
	restarts := median(runs, nothing, func() {
		for _, h := range c.hosts {
			c.ssh(h, "sudo systemctl restart etcd")
		}
	})
	maps.Copy(metrics, map[string]time.Duration{
		"fresh":             ours.fresh,
		"idle":              ours.idle,
		"reconfigure":       ours.reconfigure,
		"baseline-login":    login,
		"baseline-restarts": restarts,
	})
	c.check(c.hosts[0].Disconnect(c.Context()))
	metrics["status-with-a-host-down"] = median(1, nothing, func() { c.capture(c.command("status")) })
	b.ReportMetric(0, "ns/op")
	for name, d := range metrics {
		b.ReportMetric(d.Seconds(), "s/"+name)
	}
}

// BenchmarkWritePause reports the longest that a client waits during planned changes, to within its own pace of 100 ms.
func BenchmarkWritePause(b *testing.B) {
	c := benchCluster(b, lab.Hosts(3, lab.Docker))
	c.setEtcd(c.hosts[0])
	c.quietly("apply")
	b.ReportMetric(0, "ns/op")
	measure := func(name string, args ...string) {
		b.ReportMetric(c.underWrites(name, c.groups["etcd"], func() { c.quietly(args...) }).Seconds(), "s/"+name)
	}
	c.setEtcd(c.hosts...)
	measure("grow", "apply")
	c.vars["etcd_snapshot_count"] = "1000"
	measure("reconfigure", "apply")
	measure("rotate-ca", "certs", "rotate-ca")
	measure("replace", "member", "replace", "etcd1", "--yes")
	c.setType("docker")
	measure("migrate", "migrate")
}

// BenchmarkManyHosts compares workers that are all names of one machine, each with a connection and a Node object of its own.
func BenchmarkManyHosts(b *testing.B) {
	c := benchClusterIn(b, lab.Options{Hosts: lab.Hosts(2, lab.Bare)})
	worker := c.hosts[1]
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts[1:]
	c.setEtcd(c.hosts[0])
	c.quietly("apply")
	c.on(worker, "echo 'MaxStartups 200' >/etc/ssh/sshd_config.d/many.conf; systemctl restart ssh")
	b.ReportMetric(0, "ns/op")
	// Each login sees a host name of its own, and the kubelet goes by that.
	c.put(worker, "/opt/as", `#!/bin/sh
name=$1; until [ "$1" = /bin/sh ]; do shift; done
exec sudo unshare -u sh -c 'hostname "$0"; exec "$@"' "$name" "$@"`)
	c.on(worker, `chmod 755 /opt/as; sed -i 's/--hostname-override=[^ "]*//' /var/lib/kubelet/kubeadm-flags.env; systemctl restart kubelet`)
	info := `{"kubeletVersion": "v` + lab.DefaultKubernetes + `"}`
	for _, n := range []int{50, 500} {
		workers := []string{"[kube_node]"}
		var nodes []string
		for i := range n {
			name := fmt.Sprint("w", i)
			workers = append(workers,
				fmt.Sprintf("%s ansible_become_exe='/opt/as %[1]s' ansible_user=deploy ansible_host=%s ip=%[2]s", name, worker.IP))
			nodes = append(nodes,
				fmt.Sprintf(`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": %q}, "status": {"nodeInfo": %s}}`, name, info))
		}
		c.put(c.hosts[0], "/root/nodes.json", strings.Join(nodes, "\n"))
		c.on(c.hosts[0], "kubectl --kubeconfig /etc/kubernetes/admin.conf apply --server-side -f /root/nodes.json")
		c.write("inventory/workers.ini", strings.Join(workers, "\n"))
		var peakKiB int64
		took := median(1, nothing, func() { peakKiB = c.quietly("plan").SysUsage().(*syscall.Rusage).Maxrss })
		b.ReportMetric(took.Seconds(), fmt.Sprint("s/", n, "-hosts"))
		b.ReportMetric(float64(peakKiB)/1024, fmt.Sprint("MiB/", n, "-hosts"))
	}
}

// BenchmarkLargeBackup sends 2 GiB to S3 through age, and reads them back.
func BenchmarkLargeBackup(b *testing.B) {
	c := benchClusterIn(b, lab.Options{EtcdOnly: true, Hosts: lab.Hosts(1, lab.Bare)})
	s3 := c.startBucket()
	c.vars["etcd_quota_backend_bytes"] = "4294967296"
	c.deploy()
	c.fill(2048, c.hosts...)
	b.ReportMetric(0, "ns/op")
	const name = "s3://backups/large.db.age"
	for _, args := range [][]string{
		{"backup", "-o", name, "--age-recipient", s3.recipient},
		{"backup", "verify", name, "--age-identity", "key.txt"},
		{"backup", "drill", name, "--age-identity", "key.txt"},
		{"restore", name, "--yes", "--age-identity", "key.txt"},
	} {
		var peakKiB int64
		took := median(1, nothing, func() { peakKiB = c.quietly(args...).SysUsage().(*syscall.Rusage).Maxrss })
		command := args[slices.IndexFunc(args, func(arg string) bool { return arg == "-o" || arg == name })-1]
		b.ReportMetric(took.Seconds(), "s/"+command)
		b.ReportMetric(float64(peakKiB)/1024, "MiB/"+command)
	}
}
