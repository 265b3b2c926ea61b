//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// clusterTool does the four jobs that BenchmarkCluster times.
type clusterTool struct {
	name                            string
	runs                            int
	prepare, apply, change, upgrade func()
}

// BenchmarkCluster has etcdspray and, if KUBESPRAY names a checkout, Kubespray keep three control planes and a worker from one inventory.
func BenchmarkCluster(b *testing.B) {
	options := lifeLab()
	options.Hosts = lab.Hosts(4, lab.Python)
	l := newLife(benchClusterIn(b, options))
	l.write("inventory/group_vars/all/kubespray.yml", kubesprayInLab)
	apply := func() { l.quietly("apply") }
	tools := []clusterTool{{"etcdspray", setting("RUNS", 3), func() {}, apply, apply, func() { l.quietly("upgrade") }}}
	if checkout := os.Getenv("KUBESPRAY"); checkout != "" {
		install := func() { l.runPlaybook(checkout, "cluster.yml") }
		upgrade := func() { l.runPlaybook(checkout, "upgrade-cluster.yml") }
		tools = append(tools, clusterTool{"kubespray", setting("KUBESPRAY_RUNS", 1), l.prepareForKubespray, install, upgrade, upgrade})
	}
	b.ReportMetric(0, "ns/op")
	for _, tool := range tools {
		times := map[string][]time.Duration{}
		for range tool.runs {
			for job, took := range l.timeJobs(tool) {
				times[job] = append(times[job], took)
			}
		}
		for job, all := range times {
			b.ReportMetric(middle(all).Seconds(), fmt.Sprintf("s/%s-%s", tool.name, job))
		}
	}
}

// timeJobs starts from new hosts and an empty cache, and checks that each job was done.
func (l life) timeJobs(tool clusterTool) map[string]time.Duration {
	l.check(lab.Install(l.Context(), l.hosts))
	l.check(os.RemoveAll(filepath.Join(l.lab.Home, ".cache")))
	l.useVersions("", olderKubernetes)
	delete(l.vars, "event_ttl_duration")
	tool.prepare()
	times := map[string]time.Duration{"fresh": timed(tool.apply)}
	l.podsTalk(l.stays, l.stays, l.worker)
	l.kubectl(l.stays, "delete -f "+l.path("pods.yml")+" --now")
	times["idle"] = timed(tool.apply)

	l.vars["event_ttl_duration"] = "2h"
	times["flag"] = timed(tool.change)
	for _, h := range l.servers {
		l.contains(l.on(h, "pgrep -a -x kube-apiserver"), "--event-ttl=2h")
	}

	l.useVersions("", lab.DefaultKubernetes)
	times["upgrade"] = timed(tool.upgrade)
	l.isUpgraded(l.servers, l.hosts)
	l.areReady(l.stays, l.hosts...)
	return times
}
