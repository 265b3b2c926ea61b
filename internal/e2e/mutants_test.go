//go:build e2e

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// mutation changes one piece of text in a source file.
type mutation struct{ file, old, replacement string }

// TestMutants builds etcdspray without a safety check, and expects the chaos trials to notice.
func TestMutants(t *testing.T) {
	for _, m := range []struct {
		name, operation, fault, complaint string
		mutations                         []mutation
	}{
		{"quorum", "reconfigure", "cut-off-before", "the processes that keep quorum", []mutation{
			{"tasks/etcd/internal/solver/solve.go", "s.healthyVoters()-1 < quorum(s.voters()) &&", "false &&"},
			{"tasks/etcd/internal/client/cluster.go", "if healthy < Quorum(voters) {", "if false {"},
			{"tasks/etcd/internal/prepare/start.go", "client.StartTimeout", "client.StartTimeout / 30"}, // so that it gives up sooner
		}},
		{"lock", "reconfigure", "two-runs", "both runs changed hosts at the same time", []mutation{
			{"internal/script/files/lock.sh", "flock -w 1 9 ||", "true ||"},
		}},
		{"data", "reconfigure", "kill-at-step", "an earlier write", []mutation{
			{"tasks/etcd/internal/rollout/restart.go", "rollback.Save)",
				`rollback.Save, script.Command("etcdctl.sh", "del", "--prefix", "before-"))`},
		}},
		{"secret", "reconfigure", "kill-at-step", "a secret is in the process list", []mutation{
			{"internal/remote/shell.go", `strconv.Itoa(len(script)))`, `strconv.Itoa(len(script)), become.Password)`},
		}},
		{"history", "reconfigure", "kill-at-step", "is not linearizable", []mutation{
			{"tasks/etcd/internal/rollout/restart.go", "rollback.Save)",
				`rollback.Save, script.Command("etcdctl.sh", "del", "--prefix", "/history/"))`},
		}},
		{"restore", "restore", "kill-at-step", "is not linearizable", []mutation{
			{"tasks/etcd/internal/recovery/swap.go", "script.SwapInRestoredData(m.Want.DataDir, r.stamp)", ""},
		}},
		{"habit", "reconfigure", "kill-at-step", "was not kept", []mutation{
			{"tasks/etcd/internal/rollout/restart.go", "rollback.Save)",
				`rollback.Save, script.Remove("/etc/environment", "/etc/systemd/system/etcd.service.d/tuning.conf"))`},
		}},
		{"bucket", "s3-backup", "kill-at-step", "the bucket has 1 backups", []mutation{
			{"internal/backup/folder.go", "len(older)-(keep-1)", "len(older)"},
		}},
		{"sync", "rotate-ca", "power-loss", "the next run neither finished", []mutation{
			{"internal/remote/scripts/files.sh", "\tsync \"$@\"\n", "\t:\n"},
		}},
		{"encryption", "encrypt", "kill-at-step", "encrypted Secrets", []mutation{
			{"tasks/controlplane/encryption.go", "script.RewriteObjects(resource, api.KubectlFlags()...)", `script.Command("true")`},
		}},
	} {
		t.Run(m.name, func(t *testing.T) {
			trials := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run", "^TestChaos/^"+m.operation+"$")
			trials.Env = append(os.Environ(), "ETCDSPRAY="+buildMutant(t, m.mutations), "FAULT="+m.fault, "TRIALS=2", "EVERY_STEP=")
			if out, err := trials.CombinedOutput(); err == nil || !strings.Contains(string(out), m.complaint) {
				t.Fatalf("the trial did not fail with %q: %v\n%s", m.complaint, err, out)
			}
		})
	}
}

func buildMutant(t *testing.T, mutations []mutation) string {
	c := &cluster{TB: t, dir: t.TempDir()}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for _, x := range mutations {
		path, err := filepath.Abs("../../" + x.file)
		c.check(err)
		source, err := os.ReadFile(path)
		c.check(err)
		c.equal("places to change in "+x.file, strings.Count(string(source), x.old), 1)
		c.write(x.file, strings.Replace(string(source), x.old, x.replacement, 1))
		overlay.Replace[path] = c.path(x.file)
	}
	text, err := json.Marshal(overlay)
	c.check(err)
	c.write("overlay.json", string(text))
	build := exec.Command("go", "build", "-overlay", c.path("overlay.json"), "-o", c.path("mutant"), "../../cmd/etcdspray")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return c.path("mutant")
}
