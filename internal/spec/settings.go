package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// OwnedFlags maps the flags that etcd_extra_vars must not set to what to use instead.
// They must stay in step with certificates, members and API servers.
var OwnedFlags = map[string]string{
	"name":                        "etcd_member_name",
	"data-dir":                    "etcd_data_dir",
	"advertise-client-urls":       "etcd_client_url and etcd_additional_client_urls",
	"initial-advertise-peer-urls": "etcd_peer_url and etcd_additional_peer_urls",
	"initial-cluster":             "the etcd group",
	"initial-cluster-state":       "the etcd group",
	"force-new-cluster":           "`etcdspray restore --from-member`",
	"config-file":                 "inventory variables, since etcd ignores all other settings when it has a config file",
	"wal-dir":                     "a mount at member/wal, so that moving the data aside takes the log too",
}

// SharedSettings are those that hold for any member, whatever its host and its files.
func (e *Etcd) SharedSettings() etcdflag.Settings {
	first := e.Members[0]
	shared := maps.Clone(first.Settings)
	maps.DeleteFunc(shared, func(name, value string) bool {
		differs := slices.ContainsFunc(e.Members, func(m *Member) bool { return m.Settings[name] != value })
		return differs || first.isOwnSetting(name, value)
	})
	return shared
}

// isOwnSetting reports whether a setting names this member, its files, its addresses or its cluster.
func (m *Member) isOwnSetting(name, value string) bool {
	if _, owned := OwnedFlags[name]; owned {
		return true
	}
	switch {
	case name == "initial-cluster-token", name == "listen-client-urls", name == "listen-peer-urls":
		return true
	case strings.HasSuffix(name, "-file") && strings.HasPrefix(value, m.Host.Certs.Dir):
		return true
	case strings.HasSuffix(name, "-id") && value == m.Name:
		return true
	}
	return slices.ContainsFunc(m.Host.Addresses, func(address string) bool { return strings.Contains(value, address) })
}
