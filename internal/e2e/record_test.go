//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// statesDir holds what `make test` replays.
const statesDir = "../../cmd/etcdspray/testdata/states/"

// TestRecord brings hosts into the states that the planners are tested on, and records them. Only `make recordings` runs it.
func TestRecord(t *testing.T) {
	recorder := buildRecorder(t)
	var scenarios []scenario
	for _, kind := range types {
		adoptedHosts := 3
		if kind == "kubeadm" {
			adoptedHosts = 1
		}
		scenarios = append(scenarios,
			scenario{"life-" + kind, lab.Hosts(3, flavourFor(kind)|lab.Kubernetes), func(c *cluster) { recordLife(c, recorder, kind) }},
			scenario{"no-quorum-" + kind, lab.Hosts(3, flavourFor(kind)), func(c *cluster) { recordLostQuorum(c, recorder, kind) }},
			scenario{"adopted-" + kind, lab.Hosts(adoptedHosts, flavourFor(kind)), func(c *cluster) { recordAdopted(c, recorder, kind) }},
		)
	}
	runScenarios(t, lab.Options{Etcd: []string{lab.DefaultEtcd, "3.4.23"}}, 4, scenarios...)
}

func buildRecorder(t *testing.T) string {
	recorder := filepath.Join(t.TempDir(), "recorder")
	if out, err := exec.Command("go", "test", "-c", "-o", recorder, "../../cmd/etcdspray").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return recorder
}

func recordAdopted(c *cluster, recorder, kind string) {
	withKubeadm := func() { c.buildWithKubeadm(lab.DefaultKubernetes) }
	map[string]func(){"host": c.buildNewKubespray, "docker": c.buildOldKubespray, "kubeadm": withKubeadm}[kind]()
	c.record(recorder, kind+"-adopted")
	if kind == "host" {
		c.ok("backup -o saved.db")
		for _, file := range []string{"saved.db", "saved.db.json"} {
			c.check(os.WriteFile(statesDir+file, []byte(c.read(file)), 0o644))
		}
	}
}

func recordLife(c *cluster, recorder, kind string) {
	last := c.hosts[2]
	c.setType(kind)
	c.setEtcd(c.hosts...)
	// Type kubeadm has its members on the control planes.
	c.groups["kube_control_plane"] = c.hosts
	if kind != "kubeadm" {
		c.groups["kube_control_plane"], c.groups["kube_node"] = c.hosts[:1], c.hosts[1:]
	}
	c.record(recorder, kind+"-fresh")
	c.ok("apply")
	c.record(recorder, kind+"-settled")

	c.killAt("as a learner took", "member replace --yes "+last.Name)
	c.record(recorder, kind+"-mid-change")
	c.ok("apply")

	c.on(last, "systemctl stop ssh")
	c.stopMember(last)
	c.record(recorder, kind+"-degraded")
}

// recordLostQuorum has no Kubernetes, whose objects would be in the members' logs. The first member is behind the others.
func recordLostQuorum(c *cluster, recorder, kind string) {
	c.setType(kind)
	c.deploy()
	start := c.stopMember(c.hosts[0])
	c.isHealthy(c.hosts[1:]...)
	c.etcdctl(mainPort, c.hosts[1:], "put", "state", "new")
	c.stopMember(c.hosts[1])
	c.stopMember(c.hosts[2])
	start()
	c.eventually("the first member runs", func() bool { return c.on(c.hosts[0], "ss -ltnH sport = 2379") != "" })
	c.record(recorder, kind+"-no-quorum")
}

func (c *cluster) record(recorder, name string) {
	c.save()
	dir, err := filepath.Abs(statesDir + name)
	c.check(err)
	c.check(os.RemoveAll(dir + "/inventory"))
	c.check(os.CopyFS(dir+"/inventory", os.DirFS(c.path("inventory"))))
	cmd := c.lab.Command(c.Context(), recorder, "-test.run", "^TestPlans$", "-record")
	cmd.Dir = dir
	if r := c.capture(cmd); r.code != 0 {
		c.Fatal(r.stdout, r.stderr)
	}
}
