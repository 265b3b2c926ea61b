//go:build e2e

package e2e

import (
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
	kubespray := func() { c.runKubespray(checkout, "etcd.yml") }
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
