//go:build e2e

package e2e

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestFailures holds the scenarios with misconfigured hosts and failed operations.
func TestFailures(t *testing.T) {
	runScenarios(t, lab.Options{EtcdOnly: true}, 4,
		inType("host", "unreachable-address", 3, refuseUnreachableAddress),
		inType("host", "failed-mount", 3, stayDownWithoutData),
		inType("host", "restore-under-writes", 3, restoreUnderWrites),
		inType("host", "newer-member", 3, refuseSurvivorThatIsBehind),
		inType("host", "corrupt-member", 3, replaceCorruptMember),
		inType("host", "authentication", 3, workWithAuthentication),
		inType("host", "drifted-modes", 1, repairModes),
		scenario{"mistyped-first-start", lab.Hosts(3, lab.Bare), correctFailedFirstStart},
		scenario{"edited-data-dir", lab.Hosts(1, lab.Bare), noticeEditedDataDir},
		scenario{"drop-ins", lab.Hosts(1, lab.Bare), respectDropIns},
		scenario{"no-login", lab.Hosts(3, lab.Bare), distinguishUnreachableFromDown},
		scenario{"restored-stray", lab.Hosts(3, lab.Bare), backUpTheLargerCluster},
		scenario{"unlisted-member", lab.Hosts(3, lab.Bare), refusePartialReset},
		scenario{"label", lab.Hosts(2, lab.Bare), refuseAnotherCluster},
		scenario{"second-question", lab.Hosts(3, lab.Bare), askBeforeLaterRestarts},
		scenario{"late-election", lab.Hosts(2, lab.Bare), awaitLateElection},
		scenario{"late-member", lab.Hosts(1, lab.Bare), rotateOnceMembersAnswer},
		scenario{"small-disk", lab.Hosts(2, lab.Bare), checkSpaceOfActualDataDir},
		scenario{"other-user", lab.Hosts(3, lab.Bare), keepOwners},
		scenario{"adopted-unit", lab.Hosts(1, lab.Bare), keepAdoptedUnitSettings},
		scenario{"sudo-log", lab.Hosts(1, lab.Bare), leaveKeysOnTheHost},
		scenario{"failed-pull", lab.Hosts(1, lab.Docker), retryFailedPull},
		scenario{"port-collision", lab.Hosts(1, lab.Bare), correctPortCollision},
		scenario{"unsuitable-hosts", lab.Hosts(2, lab.Bare), refuseUnsuitableHosts},
	)
}

// TestLongFailures has the other types, and the failures of Kubernetes.
func TestLongFailures(t *testing.T) {
	scenarios := []scenario{
		{"stray-manifest", lab.Hosts(2, lab.Kubernetes), reportStrayManifest},
		{"unapplied-settings", lab.Hosts(2, lab.Kubernetes), reportUnappliedSettings},
		{"failed-join", lab.Hosts(2, lab.Bare), refuseAndCleanUpJoins},
		{"unregistered-node", lab.Hosts(2, lab.Kubernetes), failWithoutNode},
		{"proxy", lab.Hosts(1, lab.Kubernetes), useOnlyTheInventorysProxy},
		{"join-1.33", lab.Hosts(3, lab.Bare), func(c *cluster) { joinWithoutTouchingEtcd(c, "1.33.4") }},
		{"join-1.30", lab.Hosts(3, lab.Bare), func(c *cluster) { joinWithoutTouchingEtcd(c, "1.30.3") }},
		{"host-environment", lab.Hosts(2, lab.Docker), ignoreHostEnvironment},
		{"packaged-containerd", lab.Hosts(1, lab.Docker), configurePackagedContainerd},
		{"large-survivor", lab.Hosts(2, lab.Bare), recoverLargeDatabase},
		inType("kubeadm", "adopted-pod", 1, keepAdoptedPodSettings),
		inType("kubeadm", "node-name", 1, followNodeName),
	}
	for _, kind := range []string{"docker", "kubeadm"} {
		scenarios = append(scenarios,
			inType(kind, "unreachable-address", 3, refuseUnreachableAddress),
			inType(kind, "failed-mount", 3, stayDownWithoutData),
			inType(kind, "newer-member", 3, refuseSurvivorThatIsBehind),
			inType(kind, "authentication", 3, workWithAuthentication),
			inType(kind, "drifted-modes", 1, repairModes),
		)
	}
	runScenarios(t, lab.Options{Etcd: lab.EtcdVersions(), Kubernetes: lab.KubernetesVersions()}, 4, scenarios...)
}
