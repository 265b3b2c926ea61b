//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestEtcd holds the scenarios without Kubernetes, in type host where the type does not matter.
func TestEtcd(t *testing.T) {
	runScenarios(t, lab.Options{Etcd: []string{lab.DefaultEtcd, "3.4.23"}, EtcdOnly: true}, 3,
		inType("host", "membership", 4, changeMembership),
		inType("host", "recovery", 3, recoverData),
		inType("host", "certificates", 3, repairCertificates),
		scenario{"refusals", lab.Hosts(3, lab.Bare), refuseBeforeAnyChange},
		scenario{"adopt-old", lab.Hosts(3, lab.Docker), adoptOldKubespray},
		scenario{"adopt-new", lab.Hosts(3, lab.Bare), adoptNewKubespray},
		scenario{"ipv6-bastion", lab.Hosts(4, lab.Bare), ipv6ThroughBastion},
		scenario{"own-certificates", lab.Hosts(1, lab.Bare), useOwnCertificates},
		scenario{"env-files", lab.Hosts(1, lab.Bare), readFilesAsSystemd},
	)
}

// TestLongEtcd has the rest, and the other types.
func TestLongEtcd(t *testing.T) {
	scenarios := []scenario{
		{"migrate", lab.Hosts(3, lab.Docker|lab.Kubernetes), migrateEveryWay},
		{"v2-store", lab.Hosts(1, lab.Bare), refuseV2Data},
		{"back-to-3.4", lab.Hosts(1, lab.Bare), goBackTo34},
		{"interruptions", lab.Hosts(3, lab.Bare), finishInterruptedRuns},
		{"other-cluster", lab.Hosts(3, lab.Bare), refuseMemberOfAnotherCluster},
		{"addresses", lab.Hosts(3, lab.Bare), keepAddressesApart},
		{"space", lab.Hosts(3, lab.Bare), surviveFullQuotaAndDisk},
		{"scheduled-backups", lab.Hosts(3, lab.Bare), takeScheduledBackups},
		{"air-gap", lab.Hosts(1, lab.Docker), deployDockerFromBundle},
		inType("host", "upgrade", 3, upgradeAndDowngrade),
	}
	for _, kind := range []string{"docker", "kubeadm"} {
		scenarios = slices.Concat(scenarios, []scenario{
			inType(kind, "upgrade", 3, upgradeAndDowngrade),
			inType(kind, "membership", 4, changeMembership),
			inType(kind, "recovery", 3, recoverData),
			inType(kind, "certificates", 3, repairCertificates),
		})
	}
	runScenarios(t, lab.Options{Etcd: lab.EtcdVersions()}, 4, scenarios...)
}
