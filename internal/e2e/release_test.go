//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/etcdspray/etcdspray/internal/compat"
	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestRelease gives today's binary the clusters, backups and bundles that the released one made.
func TestRelease(t *testing.T) {
	released := buildRelease(t)
	var scenarios []scenario
	for _, kind := range []string{"host", "docker"} {
		scenarios = append(scenarios,
			inType(kind, "cluster", 3, func(c *cluster) { manageReleasedCluster(c, released) }),
			inType(kind, "bundle", 1, func(c *cluster) { deployFromReleasedBundle(c, released) }),
		)
	}
	runScenarios(t, lab.Options{EtcdOnly: true}, len(scenarios), scenarios...)
}

// TestLongRelease does the same with stacked etcd on three control planes.
func TestLongRelease(t *testing.T) {
	released := buildRelease(t)
	runScenarios(t, lab.Options{}, 2,
		inType("kubeadm", "released-cluster", 3, func(c *cluster) {
			c.groups["kube_control_plane"] = c.hosts
			manageReleasedCluster(c, released)
		}),
		scenario{"released-bundle", lab.Hosts(2, lab.Bare), func(c *cluster) { createFromReleasedBundle(c, released) }},
	)
}

// createFromReleasedBundle gets the cluster that the bundle has been made for, and is told what it lacks.
func createFromReleasedBundle(c *cluster, releasedBinary string) {
	c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts[1:]
	c.setEtcd(c.hosts[0])
	c.vars["kube_network_plugin"] = "flannel"
	c.withBinary(releasedBinary).ok("artifacts pull -o bundle")
	c.ok("apply --artifacts bundle", "the local load balancer is left out", "the pod network is left out", "CoreDNS is left out")
	c.hasNodes(c.hosts[0], c.hosts...)
	c.isIdempotent("--artifacts bundle")
}

func buildRelease(t *testing.T) string {
	source := t.TempDir()
	if err := compat.UnpackRelease(source); err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(t.TempDir(), "etcdspray")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "./cmd/etcdspray")
	build.Dir = source
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the released commit %s: %v: %s", compat.ReleasedCommit(), err, out)
	}
	return binary
}

// withBinary is the same inventory and hosts, under another build of etcdspray.
func (c *cluster) withBinary(path string) *cluster {
	other := *c
	other.binary = path
	return &other
}

func manageReleasedCluster(c *cluster, releasedBinary string) {
	first := c.hosts[0]
	servers := c.groups["kube_control_plane"]
	hasControlPlane := len(servers) > 0
	const vault = " --vault-password-file vault.txt"
	c.write("vault.txt", "secret")

	released := c.withBinary(releasedBinary)
	released.deploy()
	c.hasVoters(c.hosts...)
	c.etcdctl(mainPort, c.hosts, "put", "state", "saved")
	if hasControlPlane {
		c.putObject(first, "saved")
	}
	released.ok("backup -o released.db --keys" + vault)
	c.etcdctl(mainPort, c.hosts, "put", "state", "later")
	if hasControlPlane {
		c.putObject(first, "later")
	}
	clusterID := c.members(mainPort, c.hosts...).Header.ClusterID
	ca := c.ca(first)

	applyWithoutRestart(c)

	c.vars["etcd_snapshot_count"] = "4321"
	c.underWrites("change a setting", c.hosts, func() { c.ok("apply") })
	c.runs("snapshot-count", "4321", c.hosts...)
	c.equal("cluster ID", c.members(mainPort, c.hosts...).Header.ClusterID, clusterID)
	c.equal("state before the restore", c.value(mainPort, "state", c.hosts...), "later")

	c.ok("backup verify released.db --keys" + vault)
	c.ok("restore released.db --yes" + vault)
	c.hasVoters(c.hosts...)
	c.equal("state after the restore", c.value(mainPort, "state", c.hosts...), "saved")
	c.equal("the CA", c.ca(first), ca)
	for _, server := range servers {
		c.hasObject(server, "saved")
		c.contains(c.tryKubectl(server, "get configmap later").stderr, "NotFound")
	}
	if hasControlPlane {
		c.isWired(servers, c.hosts...)
	}
	c.isIdempotent()
}

// applyWithoutRestart lets a newer etcdspray write files, but neither plan a restart nor cause one.
func applyWithoutRestart(c *cluster) {
	// Two empty lists of processes would be equal too.
	for _, processes := range c.eachHost(processesScript) {
		c.contains(processes, " etcd")
	}
	c.changesNothing(func() {
		planned := c.changes("plan")
		if slices.ContainsFunc(planned, func(ch change) bool { return ch.Disruptive }) {
			c.Fatalf("a restart is planned on the released binary's cluster:\n%s", c.ok("plan --diff").stdout)
		}
	})
	c.restartsNothing(func() { c.ok("apply") })
	c.isIdempotent()
	c.ok("status")
}

func deployFromReleasedBundle(c *cluster, releasedBinary string) {
	h := c.hosts[0]
	c.setEtcd(h)
	c.withBinary(releasedBinary).ok("artifacts pull -o bundle")
	// From here on, a file that is not in the bundle cannot be downloaded.
	c.vars["github_url"] = "http://" + lab.ControllerIP + ":1"
	c.ok("apply --artifacts bundle")
	c.hasVoters(h)
	c.equal("requests from the host", c.lab.Registry.Count(h.IP, "")+c.lab.Mirror.Count(h.IP, ""), 0)
	c.isIdempotent("--artifacts bundle")
}
