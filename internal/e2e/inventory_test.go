//go:build e2e

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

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

// secondAddress is free on the lab's network.
func secondAddress(h *lab.Host) string { return strings.Replace(h.IP, "10.77.0.", "10.77.0.1", 1) }

// deadAddress is on the lab's network, and nobody has it.
func deadAddress(n int) string { return fmt.Sprint("10.77.0.", 240+n) }
