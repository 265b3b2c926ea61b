//go:build e2e

package e2e

import (
	"slices"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// TestEtcd holds the scenarios without Kubernetes, the longest first.
func TestEtcd(t *testing.T) {
	runScenarios(t, lab.Options{Etcd: lab.EtcdVersions()}, 3, slices.Concat(
		[]scenario{{"migrate", lab.Hosts(3, lab.Docker|lab.Kubernetes), migrateEveryWay}},
		forEachType("membership", 4, changeMembership),
		forEachType("upgrade", 3, upgradeAndDowngrade),
		forEachType("recovery", 3, recoverData),
		forEachType("certificates", 3, mendCertificates),
		[]scenario{
			{"refusals", lab.Hosts(3, lab.Bare), refuseBeforeAnyChange},
			{"interruptions", lab.Hosts(3, lab.Bare), finishInterruptedRuns},
			{"strangers", lab.Hosts(3, lab.Bare), stopAtStrangers},
			{"adopt-old", lab.Hosts(3, lab.Docker), adoptOldKubespray},
			{"adopt-new", lab.Hosts(3, lab.Bare), adoptNewKubespray},
			{"addresses", lab.Hosts(3, lab.Bare), keepAddressesApart},
			{"ipv6-bastion", lab.Hosts(4, lab.Bare), ipv6ThroughBastion},
			{"own-certificates", lab.Hosts(1, lab.Bare), useOwnCertificates},
			{"space", lab.Hosts(3, lab.Bare), surviveFullQuotaAndDisk},
			{"scheduled-backups", lab.Hosts(3, lab.Bare), takeScheduledBackups},
			{"air-gap", lab.Hosts(1, lab.Docker), deployDockerFromBundle},
		},
	)...)
}
