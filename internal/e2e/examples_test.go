//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// team runs the files of examples/unattended.
type team struct {
	*bucket
	examples, promtool string
}

func runTheExamples(c *cluster) {
	examples, err := filepath.Abs("../../examples/unattended")
	c.check(err)
	t := team{c.startBucket(), examples, c.devTool("promtool", "bin/promtool")}
	c.write("home/.aws/credentials", "[etcd-backups]\naws_access_key_id = ops\naws_secret_access_key = opensesame\n")
	c.write("home/.aws/config", "[profile etcd-backups]\nregion = us-east-1\nendpoint_url = http://"+t.endpoint+"\n")
	c.check(os.Symlink(c.lab.Home+"/.ssh", c.path("home/.ssh")))
	c.check(os.Symlink(c.binary, c.path("home/etcdspray")))
	c.vars["etcdspray_cluster_label"] = "prod"
	c.deploy()
	c.tool(nil, t.promtool, "check", "rules", examples+"/alerts.yml")

	t.alerts("ClusterUnhealthy", "EtcdBackupOld")
	t.cron("backup")
	t.alerts()
	c.contains(c.read("metrics.prom"), `etcdspray_healthy{cluster="prod"} 1`, `etcdspray_quorum_margin{cluster="prod",etcd="etcd"} 1`)
	c.equal("the drift check", t.shell(nil, examples+"/check-drift.sh inventory").code, 0)

	c.vars["etcd_snapshot_count"] = "20000"
	t.alerts("ClusterDrift", "ClusterUnhealthy")
	drift := t.shell(nil, examples+"/check-drift.sh inventory")
	c.equal("the drift check", drift.code, 3)
	c.contains(drift.stdout, "etcd.restart")
	c.vars["etcd_snapshot_count"] = "many"
	t.alerts("ClusterUnhealthy", "EtcdsprayStatusFails")
	delete(c.vars, "etcd_snapshot_count")

	c.vars["etcd_quota_backend_bytes"], c.vars["certificates_duration"] = "8388608", "10"
	c.ok("apply")
	c.ok("certs renew")
	c.eventually("the quota is full", func() bool {
		return strings.Contains(c.tryEtcdctl(mainPort, c.hosts, "put", "big", strings.Repeat("x", 120_000)).stderr, "space exceeded")
	})
	t.alerts("ClusterCertificateExpiresSoon", "ClusterUnhealthy", "EtcdAlarm", "EtcdQuotaNearlyFull")
	delete(c.vars, "certificates_duration")
	c.ok("defrag")
	c.ok("certs renew")

	c.vars["ansible_ssh_timeout"] = "4"
	c.check(c.hosts[0].Kill(c.Context()))
	c.eventually("there is a leader", func() bool { return c.tryEtcdctl(mainPort, c.hosts[1:], "put", "a", "b").code == 0 })
	t.alerts("ClusterUnhealthy", "EtcdAtQuorumLimit", "EtcdMemberDown")
	for _, h := range c.hosts[1:] {
		c.check(h.Kill(c.Context()))
	}
	t.alerts("ClusterUnhealthy", "EtcdMemberDown", "EtcdQuorumLost")
	t.evaluate("", []string{"EtcdsprayStatusMissing"})
}

// shell has as little in its environment as cron gives a job.
func (t team) shell(env []string, line string) result {
	t.save()
	cmd := t.lab.Command(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Env = t.dir, slices.Concat(env, []string{"HOME=" + t.path("home"), "PATH=" + t.path("home") + ":/usr/bin:/bin"})
	return t.capture(cmd)
}

// cron runs the job of the crontab that has a subcommand, with this team's places in its variables.
func (t team) cron(subcommand string) {
	t.Helper()
	crontab, err := os.ReadFile(t.examples + "/etcdspray.cron")
	t.check(err)
	var env []string
	for line := range strings.Lines(string(crontab)) {
		if _, job, _ := strings.Cut(line, " ops "); strings.Contains(job, "etcdspray "+subcommand) {
			r := t.shell(append(env, "INVENTORY=inventory", "RECIPIENT="+t.recipient, "METRICS=metrics.prom"), job)
			t.equal("what cron would mail", r.stdout+fmt.Sprint(r.code), "0")
			return
		} else if strings.Contains(line, "=") {
			env = append(env, strings.TrimSpace(line))
		}
	}
	t.Fatalf("the crontab has no job with %s", subcommand)
}

// alerts runs the job that writes the metrics, and expects exactly these alerts if the metrics stay so for two hours.
func (t team) alerts(firing ...string) {
	t.Helper()
	t.cron("status")
	t.tool(nil, "sh", "-c", t.promtool+" check metrics <metrics.prom")
	t.evaluate(t.read("metrics.prom"), firing)
}

func (t team) evaluate(metrics string, firing []string) {
	t.Helper()
	var series, expected strings.Builder
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values := value + "+0x120"
		// promtool's clock starts at 0.
		if number, _ := strconv.ParseFloat(value, 64); strings.Contains(name, "_timestamp_seconds") {
			values = fmt.Sprintf("%d+60x120", int64(number)-time.Now().Unix())
		} else if value == "+Inf" {
			values = strings.Repeat("Inf ", 120) + "Inf"
		}
		fmt.Fprintf(&series, "{series: %q, values: %q}, ", name, values)
	}
	for _, name := range firing {
		fmt.Fprintf(&expected, `{labels: '{alertname="%s"}', value: 1}, `, name)
	}
	t.write("alerts_test.yml", fmt.Sprintf(`{rule_files: [%q], tests: [{interval: 1m, input_series: [%s], promql_expr_test: [
  {expr: 'group by (alertname) (ALERTS{alertstate="firing"})', eval_time: 2h, exp_samples: [%s]}]}]}`,
		t.examples+"/alerts.yml", &series, &expected))
	t.tool(nil, "sh", "-c", t.promtool+" test rules alerts_test.yml >&2 || { cat metrics.prom >&2; exit 1; }")
}
