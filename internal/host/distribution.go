package host

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
)

// This file has all that differs between Linux distributions.

// TrustStore is where a distribution keeps the CAs that its programs trust.
type TrustStore struct {
	// EtcdCA is the file in which Kubespray puts etcd's CA.
	EtcdCA string
	Update script.Script
	// marker is a path that only such a distribution has.
	marker string
}

// trustStores are in the order in which a host is tried.
var trustStores = []TrustStore{
	{"/etc/pki/ca-trust/source/anchors/etcd-ca.crt", script.Command("update-ca-trust", "extract"), "/etc/pki/ca-trust/source/anchors"},
	{"/etc/pki/trust/anchors/etcd-ca.pem", script.Command("update-ca-certificates"), "/etc/pki/trust/anchors"},
	{"/etc/ssl/certs/etcd-ca.pem", script.Command("update-ca-certificates"), "/usr/share/flatcar"},
	{"/usr/local/share/ca-certificates/etcd-ca.crt", script.Command("update-ca-certificates"), "/etc/ca-certificates.conf"},
}

// TrustStoreQuery asks for what TrustStore needs.
func TrustStoreQuery() Query {
	var q Query
	for _, store := range trustStores {
		q.Files = append(q.Files, store.EtcdCA)
		q.Exist = append(q.Exist, store.marker)
	}
	return q
}

// TrustStore finds the host's own.
func (s Snapshot) TrustStore() (store TrustStore, found bool) {
	for _, store := range trustStores {
		if s.Exists(store.marker) {
			return store, true
		}
	}
	return TrustStore{}, false
}

// PackagedUnits lists where a package may have put a service's unit.
func PackagedUnits(service string) []string {
	var units []string
	for _, dir := range []string{"/lib", "/usr/lib", "/usr/local/lib"} {
		units = append(units, dir+"/systemd/system/"+service+".service")
	}
	return units
}

// PackageManagers are the programs that [InstallPackages] can use.
func PackageManagers() []string { return []string{"apt-get", "dnf"} }

// InstallPackages installs the packages that have some programs.
func InstallPackages(manager string, proxy script.Proxy, programs ...string) script.Script {
	packages := slices.Clone(programs)
	if i := slices.Index(packages, "conntrack"); i >= 0 && manager == "dnf" {
		packages[i] = "conntrack-tools"
	}
	return script.InstallPackages(manager, proxy, packages...)
}

// IsKnownSystem reports whether an os-release is that of a distribution whose documentation has been read for etcdspray.
func IsKnownSystem(osRelease map[string]string) bool {
	return slices.ContainsFunc(strings.Fields(osRelease["ID"]+" "+osRelease["ID_LIKE"]), func(id string) bool {
		return slices.Contains([]string{"debian", "ubuntu", "rhel", "fedora", "suse", "flatcar"}, id)
	})
}
