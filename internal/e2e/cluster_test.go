//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// cluster is a user with an inventory folder and some lab hosts.
type cluster struct {
	testing.TB
	lab    *lab.Lab
	binary string
	hosts  []*lab.Host
	dir    string

	// groups is empty for an inventory from examples/, which has its own hosts file.
	groups   map[string][]*lab.Host
	vars     map[string]string
	hostVars map[*lab.Host]string
	// env is added to etcdspray's environment.
	env []string
}

func newCluster(tb testing.TB, l *lab.Lab, binary string, hosts []*lab.Host) *cluster {
	c := &cluster{
		TB: tb, lab: l, binary: binary, hosts: hosts, dir: tb.TempDir(),
		groups: map[string][]*lab.Host{}, vars: map[string]string{}, hostVars: map[*lab.Host]string{},
	}
	c.write("inventory/group_vars/all/lab.yml", l.Vars())
	// Without this, an API server takes its whole grace period to stop.
	c.vars["kube_kubeadm_apiserver_extra_args"] = "{shutdown-watch-termination-grace-period: 1s}"
	return c
}

func (c *cluster) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cluster) write(name, content string) {
	c.Helper()
	c.check(os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
	c.check(os.WriteFile(c.path(name), []byte(content), 0o600))
}

func (c *cluster) read(name string) string {
	c.Helper()
	content, err := os.ReadFile(c.path(name))
	c.check(err)
	return string(content)
}

// on runs a script on a host as root, without etcdspray.
func (c *cluster) on(h *lab.Host, script string) string {
	c.Helper()
	out, err := h.Run(c.Context(), script)
	c.check(err)
	return out
}

func (c *cluster) put(h *lab.Host, path, content string) {
	content = strings.TrimSuffix(content, "\n")
	c.on(h, fmt.Sprintf("mkdir -p %s; cat >%s <<'END'\n%s\nEND\nchmod 700 %[2]s", filepath.Dir(path), path, content))
}

func (c *cluster) eachHost(script string) map[string]string {
	all := map[string]string{}
	for _, h := range c.hosts {
		all[h.Name], _ = h.Run(c.Context(), script)
	}
	return all
}

// tool runs a program of this machine in the scenario's folder.
func (c *cluster) tool(env []string, name string, args ...string) string {
	c.Helper()
	cmd := exec.CommandContext(c.Context(), name, args...)
	cmd.Dir = c.dir
	cmd.Env = append(os.Environ(), env...)
	r := c.capture(cmd)
	if r.code != 0 {
		c.Fatalf("%s %v: %s", name, args, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}
