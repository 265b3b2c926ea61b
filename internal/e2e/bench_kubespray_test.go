//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
