//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net"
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
	binary, err := product()
	if err != nil {
		b.Fatal(err)
	}
	l := labtest.Start(b, lab.Options{Hosts: hosts, EtcdOnly: true})
	c := newCluster(b, l, binary, l.Hosts)
	c.setEtcd(c.hosts...)
	return c
}

// median times some runs of a job, each after an untimed preparation.
func median(runs int, prepare func(n int), job func()) time.Duration {
	times := make([]time.Duration, runs)
	for n := range times {
		prepare(n)
		began := time.Now()
		job()
		times[n] = time.Since(began)
	}
	slices.Sort(times)
	return times[runs/2]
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

type timings struct{ fresh, idle, retune time.Duration }

// time measures the three jobs with one tool. Each fresh run has new hosts, and nothing in any cache.
func (c *cluster) time(runs int, apply func(), afterIdle func()) timings {
	var t timings
	t.fresh = median(runs, func(int) {
		c.check(lab.Install(c.Context(), c.hosts))
		c.check(os.RemoveAll(filepath.Join(c.lab.Home, ".cache")))
	}, apply)
	t.idle = median(runs, nothing, apply)
	afterIdle()
	t.retune = median(runs, func(n int) { c.vars["etcd_snapshot_count"] = fmt.Sprint(1000 + n) }, apply)
	c.runs("snapshot-count", c.vars["etcd_snapshot_count"], c.hosts...)
	delete(c.vars, "etcd_snapshot_count")
	return t
}

// BenchmarkSpeed compares etcdspray with the floor and, if KUBESPRAY names a checkout, with Kubespray.
func BenchmarkSpeed(b *testing.B) {
	const runs = 9
	c := benchCluster(b, lab.Hosts(3, lab.Python))
	metrics := map[string]time.Duration{}
	if checkout := os.Getenv("KUBESPRAY"); checkout != "" {
		theirs := c.timeKubespray(checkout)
		metrics["kubespray-fresh"] = theirs.fresh
		metrics["kubespray-idle"] = theirs.idle
		metrics["kubespray-retune"] = theirs.retune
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
		"fresh":          ours.fresh,
		"idle":           ours.idle,
		"retune":         ours.retune,
		"floor-login":    login,
		"floor-restarts": restarts,
	})
	c.check(c.hosts[0].Disconnect(c.Context()))
	metrics["status-with-a-host-down"] = median(1, nothing, func() { c.capture(c.command("status")) })
	b.ReportMetric(0, "ns/op")
	for name, d := range metrics {
		b.ReportMetric(d.Seconds(), "s/"+name)
	}
}

// timeKubespray also proves the way there and back: etcdspray adopts what Kubespray built, and Kubespray runs after it.
func (c *cluster) timeKubespray(checkout string) timings {
	c.write("etcd.yml", strings.ReplaceAll(`- {hosts: all, gather_facts: false, roles: [dynamic_groups]}
- import_playbook: @/playbooks/internal_facts.yml
- hosts: etcd
  gather_facts: false
  roles: [kubespray_defaults, download]
- import_playbook: @/playbooks/install_etcd.yml
  vars: {etcd_cluster_setup: true, etcd_events_cluster_setup: false}
`, "@", checkout))
	c.groups["kube_control_plane"] = nil
	c.groups["kube_node"] = nil
	c.groups["k8s_cluster"] = nil
	tools, err := filepath.Abs("../../.tools")
	c.check(err)
	collections, _ := filepath.Glob(tools + "/ansible/lib/python3.*/site-packages")
	kubespray := func() {
		c.save()
		c.check(os.RemoveAll(c.path("facts")))
		cmd := c.lab.Command(c.Context(), tools+"/ansible-for-kubespray/bin/ansible-playbook",
			"-i", "inventory/hosts.ini", "-b", "--private-key", c.lab.KeyFile(), "--skip-tags", "bootstrap_os,system-packages", "etcd.yml")
		cmd.Dir = c.dir
		cmd.Env = append(cmd.Env,
			"ANSIBLE_CONFIG="+checkout+"/ansible.cfg",
			"ANSIBLE_ROLES_PATH="+checkout+"/roles",
			"ANSIBLE_CACHE_PLUGIN_CONNECTION="+c.path("facts"),
			"ANSIBLE_COLLECTIONS_PATH="+strings.Join(collections, ":"),
			"ANSIBLE_SSH_EXECUTABLE="+c.lab.Tool("ssh"),
			"ANSIBLE_SSH_CONTROL_PATH_DIR="+c.path("sockets"),
			"ANSIBLE_SSH_ARGS=-o ControlMaster=auto -o ControlPersist=20s",
		)
		if r := c.capture(cmd); r.code != 0 {
			c.Fatal(r.stdout[max(0, len(r.stdout)-6000):], r.stderr)
		}
	}
	var id uint64
	theirs := c.time(setting("KUBESPRAY_RUNS", 3), kubespray, func() {
		id = c.members(mainPort, c.hosts...).Header.ClusterID
		c.etcdctl(mainPort, c.hosts, "put", "state", "kept")
		changes := c.changes("apply")
		c.Logf("etcdspray's changes to what Kubespray built: %v", changes)
		c.equal("restarts", slices.ContainsFunc(changes, func(ch change) bool { return ch.Disruptive }), false)
		c.vars["etcd_max_wals"] = "7"
		c.quietly("apply")
		c.runs("max-wals", "7", c.hosts...)
	})
	c.hasVoters(c.hosts...)
	c.equal("cluster ID", c.members(mainPort, c.hosts...).Header.ClusterID, id)
	c.equal("state", c.value(mainPort, "state", c.hosts...), "kept")
	delete(c.vars, "etcd_max_wals")
	return theirs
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
	measure("retune", "apply")
	measure("rotate-ca", "certs", "rotate-ca")
	measure("replace", "member", "replace", "etcd1", "--yes")
	c.setType("docker")
	measure("migrate", "migrate")
}

// delay relays a local port to a host's sshd, and holds everything back for half a round trip each way.
func (c *cluster) delay(port int, h *lab.Host, roundTrip time.Duration) {
	listener, err := c.lab.Listen(fmt.Sprint("127.0.0.1:", port))
	c.check(err)
	c.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := c.lab.DialContext(c.Context(), "tcp", h.IP+":22"); err == nil {
				go relayLate(client, server, roundTrip/2)
				go relayLate(server, client, roundTrip/2)
			}
		}
	}()
}

func relayLate(to net.Conn, from io.Reader, lag time.Duration) {
	type packet struct {
		due  time.Time
		data []byte
	}
	packets := make(chan packet, 4096)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
	}()
	defer close(packets)
	for err := error(nil); err == nil; {
		data := make([]byte, 32<<10)
		n := 0
		n, err = from.Read(data)
		packets <- packet{time.Now().Add(lag), data[:n]}
	}
}

// BenchmarkRoundTrips times a run with nothing to change at 50 ms of latency, with the usual files and with 100 more.
func BenchmarkRoundTrips(b *testing.B) {
	const latency = 50 * time.Millisecond
	c := benchCluster(b, lab.Hosts(3, lab.Bare))
	c.quietly("apply")
	idle := func() time.Duration { return median(5, nothing, func() { c.quietly("apply") }) }
	roundTrips := func(firstPort int) float64 {
		clear(c.hostVars)
		near := idle()
		for i, h := range c.hosts {
			c.delay(firstPort+i, h, latency)
			c.hostVars[h] = fmt.Sprintf("ansible_host=127.0.0.1 ansible_port=%d ansible_ssh_extra_args='-o HostKeyAlias=%s'",
				firstPort+i, h.IP)
		}
		return float64(idle()-near) / float64(latency)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(roundTrips(2200), "round-trips")
	c.eachHost("cd /etc/ssl/etcd/ssl; for i in $(seq 100); do cp ca.pem node-w$i.pem; done")
	b.ReportMetric(roundTrips(2300), "round-trips-with-100-more-files")
}

// BenchmarkManyHosts plans for workers that are all names of a few lab hosts, each with a connection of its own.
func BenchmarkManyHosts(b *testing.B) {
	c := benchCluster(b, lab.Hosts(3, lab.Bare))
	c.quietly("apply")
	c.eachHost("echo 'MaxStartups 200' >/etc/ssh/sshd_config.d/many.conf; systemctl restart ssh")
	c.groups["kube_control_plane"] = c.hosts[:1]
	c.vars["kube_network_plugin"] = "cilium"
	b.ReportMetric(0, "ns/op")
	for _, n := range []int{50, 500} {
		workers := []string{"[kube_node]"}
		for i := range n {
			workers = append(workers, fmt.Sprintf("w%d ansible_user=root ansible_host=%s ip=%[2]s", i, c.hosts[i%3].IP))
		}
		c.write("inventory/workers.ini", strings.Join(workers, "\n"))
		var peakKiB int64
		took := median(1, nothing, func() { peakKiB = c.quietly("plan", "--tags", "etcd").SysUsage().(*syscall.Rusage).Maxrss })
		b.ReportMetric(took.Seconds(), fmt.Sprint("s/", n, "-hosts"))
		b.ReportMetric(float64(peakKiB)/1024, fmt.Sprint("MiB/", n, "-hosts"))
	}
}
