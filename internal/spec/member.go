package spec

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Member is one etcd process that the inventory asks for.
type Member struct {
	Host    *Host
	Service Service
	Name    string
	// Bootstrap marks a member that serves only until the permanent ones do.
	Bootstrap bool
	DataDir   string
	Ports     Ports
	// PeerURLs and ClientURLs start with the main one. They are empty if the host's address is unknown.
	PeerURLs, ClientURLs []string

	// Settings holds every flag but those that say how to join; see Start.
	Settings etcdflag.Settings
	// Environment holds variables that are not etcd's own, such as GOGC.
	Environment map[string]string
	// Defaulted names the settings that only a default of ours asks for.
	Defaulted map[string]bool
}

// Peer is an entry of the initial cluster.
type Peer struct {
	Name string
	URLs []string
}

// Start is how a member finds its cluster when it has no data yet.
type Start struct {
	Peers    []Peer
	Existing bool
}

// Founding is the Start of a new cluster with these members.
func Founding(members []*Member) Start {
	var start Start
	for _, m := range members {
		start.Peers = append(start.Peers, Peer{m.Name, m.PeerURLs})
	}
	return start
}

// InitialCluster is the value of the flag of that name. The order of the inventory does not show in it.
func (s Start) InitialCluster() string {
	var entries []string
	for _, peer := range s.Peers {
		for _, u := range peer.URLs {
			entries = append(entries, peer.Name+"="+u)
		}
	}
	slices.Sort(entries)
	return strings.Join(entries, ",")
}

// SettingsFor completes the member's settings.
func (m *Member) SettingsFor(start Start) etcdflag.Settings {
	settings := maps.Clone(m.Settings)
	settings["initial-cluster"] = start.InitialCluster()
	settings["initial-cluster-state"] = "new"
	if start.Existing {
		settings["initial-cluster-state"] = "existing"
	}
	return settings
}

// Asks reports whether the inventory itself, and not just a default, asks for a setting.
func (m *Member) Asks(setting string) bool {
	_, wanted := m.Settings[setting]
	return wanted && !m.Defaulted[setting]
}

// Keep puts an adopted cluster's own settings in the place of our defaults.
func (m *Member) Keep(settings etcdflag.Settings) {
	for name, value := range settings {
		m.Settings[name], m.Defaulted[name] = value, true
	}
}

// WithInherited returns a copy of the member that has an adopted cluster's own settings and environment.
// The settings take the place of ours and count as defaults. The member's own environment variables win.
// The copy shares only its Host with m.
func (m Member) WithInherited(settings etcdflag.Settings, environment map[string]string) Member {
	m.PeerURLs = slices.Clone(m.PeerURLs)
	m.ClientURLs = slices.Clone(m.ClientURLs)
	m.Settings = merged(m.Settings, settings)
	m.Environment = merged(environment, m.Environment)
	m.Defaulted = merged(m.Defaulted, nil)
	for name := range settings {
		m.Defaulted[name] = true
	}
	return m
}

// merged is a new map with the entries of both. Those of over win.
func merged[M ~map[string]V, V any](base, over M) M {
	all := make(M, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// LocalURL is where the member's own host reaches it.
func (m *Member) LocalURL() string { return "https://" + LocalAddress(m.Settings) }

// LocalAddress is the host and port at which a member with these settings answers on its own host.
func LocalAddress(settings etcdflag.Settings) string {
	address, port := Listener(settings, "listen-client-urls")
	if IsWildcard(address) || slices.Contains(settings.List("listen-client-urls"), URL(Loopback, port)) {
		address = Loopback
	}
	return HostPort(address, port)
}

// Loopback is the address at which a host reaches itself.
const Loopback = "127.0.0.1"

// IsWildcard reports whether a listener on the address takes connections on every address.
func IsWildcard(address string) bool { return address == "0.0.0.0" || address == "::" }

// BackupDir holds the member's scheduled snapshots.
func (m *Member) BackupDir() string { return m.Host.Paths.BackupDir(m.Service) }

// Hostnames lists the addresses and names in a member's URLs.
func Hostnames(settings etcdflag.Settings) []string {
	var names []string
	for _, flag := range []string{"advertise-client-urls", "initial-advertise-peer-urls", "listen-client-urls", "listen-peer-urls"} {
		for _, text := range settings.List(flag) {
			if u, err := url.Parse(text); err == nil && !IsWildcard(u.Hostname()) {
				names = append(names, u.Hostname())
			}
		}
	}
	return Unique(names)
}

// SharedSettings are those that hold for any member, whatever its host and its files.
func (e *Etcd) SharedSettings() etcdflag.Settings {
	first := e.Members[0]
	shared := maps.Clone(first.Settings)
	maps.DeleteFunc(shared, func(name, value string) bool {
		_, owned := OwnedFlags[name]
		ownFile := strings.HasSuffix(name, "-file") && strings.HasPrefix(value, first.Host.Certs.Dir)
		ownAddress := slices.ContainsFunc(first.Host.Addresses, func(address string) bool { return strings.Contains(value, address) })
		differs := slices.ContainsFunc(e.Members, func(m *Member) bool { return m.Settings[name] != value })
		return owned || ownFile || ownAddress || differs || value == first.Name && strings.HasSuffix(name, "-id") ||
			slices.Contains([]string{"initial-cluster-token", "listen-client-urls", "listen-peer-urls"}, name)
	})
	return shared
}

// Listener is the address and port of the first URL in a setting.
func Listener(settings etcdflag.Settings, flag string) (address string, port int) {
	first, _, _ := strings.Cut(settings[flag], ",")
	u, err := url.Parse(first)
	if err != nil {
		return "", 0
	}
	port, _ = strconv.Atoi(u.Port())
	return u.Hostname(), port
}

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
	"config-file":                 "the other variables, which etcd would ignore beside it",
	"wal-dir":                     "a mount at member/wal, so that moving the data aside takes the log too",
}
