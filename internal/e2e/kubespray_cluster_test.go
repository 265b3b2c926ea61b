//go:build e2e

package e2e

import (
	"os"
	"slices"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestKubespray has Kubespray's own cluster.yml build a cluster, adopts it, lives with it, and hands it back.
// It also records that cluster for `make test`. Only `make kubespray` runs it.
func TestKubespray(t *testing.T) {
	checkout := os.Getenv("KUBESPRAY")
	if checkout == "" {
		t.Fatal("set KUBESPRAY to a checkout")
	}
	recorder := buildRecorder(t)
	runScenarios(t, lifeLab(), 1,
		scenario{"cluster", lab.Hosts(4, lab.Python), func(c *cluster) { takeOverKubespray(c, checkout, recorder) }})
}

func takeOverKubespray(c *cluster, checkout, recorder string) {
	l := newLife(c)
	c.prepareForKubespray()
	c.runPlaybook(checkout, "cluster.yml")
	c.runWebService(l.stays)
	c.record(recorder, "kubespray-built")

	l.during("the adoption", func() {
		before := c.eachHost(kubeProcesses + "; pgrep -l 'kube-proxy|flanneld|coredns|nginx|etcd'")
		c.ok("adopt --yes", "mark CoreDNS", "mark flannel", "mark containerd")
		c.equal("restarts", slices.ContainsFunc(c.changes("apply"), func(ch change) bool { return ch.Disruptive }), false)
		c.equal("processes", c.eachHost(kubeProcesses+"; pgrep -l 'kube-proxy|flanneld|coredns|nginx|etcd'"), before)
	})
	c.isIdempotent()
	c.record(recorder, "kubespray-adopted")

	l.changeSettings()
	l.turnEncryptionOn()
	l.upgrade()
	l.removeWorkerAndJoinAgain()
	l.handBack(checkout)
}

func (l life) handBack(checkout string) {
	l.putObject(l.stays, "kept")
	l.runPlaybook(checkout, "cluster.yml")
	l.hasObject(l.stays, "kept")
	l.kubectl(l.stays, "get secrets")
	l.areReady(l.stays, l.hosts...)
	l.exits(1, "upgrade --check", "etcdspray adopt")
}
