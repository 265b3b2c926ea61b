//go:build e2e

package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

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

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) equal(what string, got, want any) {
	c.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (c *cluster) contains(text string, parts ...string) {
	c.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			c.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (c *cluster) eventually(what string, condition func() bool) {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("gave up waiting until %s", what)
		}
	}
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

// on runs a script on a host, behind the product's back.
func (c *cluster) on(h *lab.Host, script string) string {
	c.Helper()
	out, err := h.Run(c.Context(), script)
	c.check(err)
	return out
}

var exampleHost = regexp.MustCompile(`\bn\d\b|10\.77\.0\.1\d\b`)

// useExample copies an inventory from examples/, with this scenario's hosts in the place of n1, n2 and so on.
func (c *cluster) useExample(name string) {
	example := os.DirFS(filepath.Join("../../examples", name))
	c.check(fs.WalkDir(example, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(example, path)
		c.write("inventory/"+path, exampleHost.ReplaceAllStringFunc(string(content), func(match string) string {
			h := c.hosts[match[len(match)-1]-'1']
			if match[0] == 'n' {
				return h.Name
			}
			return h.IP
		}))
		return err
	}))
}

func (c *cluster) setType(kind string) {
	c.vars["etcd_deployment_type"] = kind
	delete(c.vars, "container_manager")
	if kind == "docker" {
		c.vars["container_manager"] = "docker"
	}
}

// enableEventsFor adds the events cluster to a scenario in one of its types, as it doubles the time.
func (c *cluster) enableEventsFor(kind string) {
	c.vars["etcd_events_cluster_enabled"] = fmt.Sprint(c.vars["etcd_deployment_type"] == kind)
}

func (c *cluster) useVersions(etcd, kubernetes string) {
	vars, err := c.lab.VarsFor(etcd, kubernetes)
	c.check(err)
	c.write("inventory/group_vars/all/lab.yml", vars)
}

func (c *cluster) setEtcd(hosts ...*lab.Host) { c.groups["etcd"] = hosts }

// retiredGroup keeps hosts in the inventory with no role, and with no variable that has their members' addresses.
const retiredGroup = "retired"

func (c *cluster) save() {
	var vars, hosts strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.vars)) {
		fmt.Fprintf(&vars, "%s: %s\n", name, c.vars[name])
	}
	c.write("inventory/group_vars/all/test.yml", vars.String())
	for _, group := range slices.Sorted(maps.Keys(c.groups)) {
		fmt.Fprintf(&hosts, "[%s]\n", group)
		for _, h := range c.groups[group] {
			addresses := fmt.Sprintf("ansible_host=%s ip=%[1]s", h.IP)
			if group == retiredGroup {
				addresses = "ansible_host=" + h.IPv6
			}
			fmt.Fprintf(&hosts, "%s ansible_user=deploy %s %s\n", h.Name, addresses, c.hostVars[h])
		}
	}
	if hosts.Len() > 0 {
		c.write("inventory/hosts.ini", hosts.String())
	}
}

type result struct {
	stdout, stderr string
	code           int
}

func (c *cluster) command(args ...string) *exec.Cmd {
	c.save()
	cmd := c.lab.Command(c.Context(), c.binary, append(slices.Clone(args), "-i", "inventory")...)
	cmd.Dir = c.dir
	return cmd
}

func (c *cluster) capture(cmd *exec.Cmd) result {
	c.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		c.check(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run runs etcdspray on the inventory.
func (c *cluster) run(args ...string) result {
	c.Helper()
	began := time.Now()
	r := c.capture(c.command(args...))
	c.Logf("etcdspray %s: exit %d after %s\n%s", strings.Join(args, " "), r.code, time.Since(began).Round(100*time.Millisecond), r.stderr)
	return r
}

// exits runs etcdspray, and expects an exit code and texts in its output.
func (c *cluster) exits(code int, args string, says ...string) result {
	c.Helper()
	r := c.run(strings.Fields(args)...)
	if r.code != code {
		c.Fatalf("exit code %d, want %d\n%s", r.code, code, r.stdout)
	}
	c.contains(r.stdout+r.stderr, says...)
	return r
}

func (c *cluster) ok(args string, says ...string) result {
	c.Helper()
	return c.exits(0, args, says...)
}

func decode[T any](c *cluster, text string) (value T) {
	c.Helper()
	c.check(json.Unmarshal([]byte(text), &value))
	return value
}

type change struct {
	Host, Task string
	Disruptive bool
}

func (c *cluster) changes(args string) []change {
	c.Helper()
	return decode[struct{ Changes []change }](c, c.ok(args+" --format json").stdout).Changes
}

// processesScript leaves out what comes and goes by itself: a daemon's forks, and a kubelet that fails for lack of a configuration.
const processesScript = `pgrep -l -x 'etcd|kube-apiserver' || :
pgrep -l -x -P 1 'containerd|dockerd' || :
! ls /var/lib/kubelet/*.yaml >/dev/null 2>&1 || pgrep -l -x -P 1 kubelet || :`

// fingerprint lists the files, with their times, and the processes of the hosts that are on.
func (c *cluster) fingerprint() map[string]string {
	return c.eachHost(`find /etc /usr/local /opt /var/lib/etcdspray /var/backups -xdev -printf '%p %m %u %s %T@\n' 2>/dev/null | sort
ls -d /var/lib/etcd* 2>/dev/null || :
` + processesScript)
}

func (c *cluster) eachHost(script string) map[string]string {
	all := map[string]string{}
	for _, h := range c.hosts {
		all[h.Name], _ = h.Run(c.Context(), script)
	}
	return all
}

// untouched fails if something changes a file or restarts a process on any host.
func (c *cluster) untouched(during func()) {
	c.Helper()
	before := c.fingerprint()
	during()
	c.equal("the hosts", c.fingerprint(), before)
}

// settled checks that one more apply has nothing to do, and does nothing.
func (c *cluster) settled(flags ...string) {
	c.Helper()
	c.untouched(func() { c.equal("changes", c.changes("apply "+strings.Join(flags, " ")), []change{}) })
}
