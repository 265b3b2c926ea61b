//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestTypes deploys the three examples that `make demo` uses, and adopts a cluster of kubeadm's.
func TestTypes(t *testing.T) {
	var scenarios []scenario
	for _, kind := range types {
		hosts := lab.Hosts(3, flavourFor(kind)|lab.Kubernetes)
		scenarios = append(scenarios, scenario{kind, hosts, func(c *cluster) { deployExample(c, kind) }})
	}
	runScenarios(t, lab.Options{}, 2, append(scenarios, scenario{"adopt-kubeadm", lab.Hosts(1, lab.Kubernetes), adoptKubeadm})...)
}

func deployExample(c *cluster, kind string) {
	a, b, last := c.hosts[0], c.hosts[1], c.hosts[2]
	c.useExample(kind)
	c.changesNothing(func() { c.exits(3, "plan --diff --detailed-exitcode", "initialize the control plane", "50000") })
	r := c.ok("apply", "PLAY RECAP", "kube_network_plugin is not set")
	c.equal("warnings of the old variable", strings.Count(r.stderr, "WARN inventory/group_vars/all/etcd.yml:"), 1)
	c.hasVoters(c.hosts...)
	c.runs("snapshot-count", "50000", c.hosts...)
	c.isWired(c.hosts, c.hosts...)
	for _, h := range c.hosts {
		cgroup := map[string]string{"host": "etcd.service", "docker": "docker", "kubeadm": "kubepods"}[kind]
		c.contains(c.on(h, "cat /proc/$(pgrep -x etcd)/cgroup"), cgroup)
		c.contains(c.on(h, "etcdctl.sh endpoint health 2>&1"), "is healthy")
	}
	c.putObject(a, "proof")
	c.hasObject(b, "proof")
	c.encryptsSecrets(a, b, c.hosts)
	c.isIdempotent()
	c.ok("plan --detailed-exitcode", "No changes")
	status := decode[struct {
		Healthy bool
		Members []struct{ Type string }
	}](c, c.ok("status --format json").stdout)
	c.equal("status", fmt.Sprint(status), fmt.Sprintf("{true [{%[1]s} {%[1]s} {%[1]s}]}", kind))

	c.stopMember(a)
	c.hasObject(last, "proof")
	c.hasObject(a, "proof")
	c.exits(3, "status")
}

// TestLongKubernetes holds the other scenarios with API servers.
func TestLongKubernetes(t *testing.T) {
	runScenarios(t, lab.Options{Etcd: lab.EtcdVersions(), Kubernetes: lab.KubernetesVersions()}, 2,
		scenario{"external", lab.Hosts(7, lab.Bare), externalFromBundle},
		scenario{"stacked", slices.Concat(lab.Hosts(4, lab.Bare), lab.Hosts(1, lab.Kubernetes)), stackedOnBareHosts},
		scenario{"bootstrap", []lab.Flavour{lab.Bare, lab.Kubernetes, lab.Kubernetes, lab.Bare, lab.Bare, lab.Bare}, handOverFromBootstrap},
		scenario{"live-changes", slices.Concat(lab.Hosts(1, lab.Kubernetes), lab.Hosts(4, lab.Bare)), changeUnderAPIServer},
		scenario{"rewiring-cut-short", lab.Hosts(1, lab.Kubernetes), finishRewiring},
		scenario{"rebuild", lab.Hosts(2, lab.Bare), rebuildOnNewMachine},
	)
}
