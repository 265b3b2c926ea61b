package host

import (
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
