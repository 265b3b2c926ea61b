package spec

import (
	"maps"
	"net/url"
	"slices"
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
	// defaulted names the settings that only a default of ours asks for.
	defaulted map[string]bool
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
	return wanted && !m.defaulted[setting]
}

// Keep puts an adopted cluster's own settings in the place of our defaults.
func (m *Member) Keep(settings etcdflag.Settings) {
	for name, value := range settings {
		m.Settings[name], m.defaulted[name] = value, true
	}
}

// LocalURL is where the member's own host reaches it.
func (m *Member) LocalURL() string { return "https://" + LocalAddress(m.Settings) }

// LocalAddress is the host and port at which a member with these settings answers on its own host.
func LocalAddress(settings etcdflag.Settings) string {
	address, port := Listener(settings, "listen-client-urls")
	if isWildcard(address) || slices.Contains(settings.List("listen-client-urls"), URL(loopback, port)) {
		address = loopback
	}
	return hostPort(address, port)
}

const loopback = "127.0.0.1"

func isWildcard(address string) bool { return address == "0.0.0.0" || address == "::" }

// BackupDir holds the member's scheduled snapshots.
func (m *Member) BackupDir() string { return m.Host.Paths.BackupDir(m.Service) }

// Hostnames lists the addresses and names in a member's URLs.
func Hostnames(settings etcdflag.Settings) []string {
	var names []string
	for _, flag := range []string{"advertise-client-urls", "initial-advertise-peer-urls", "listen-client-urls", "listen-peer-urls"} {
		for _, text := range settings.List(flag) {
			if u, err := url.Parse(text); err == nil && !isWildcard(u.Hostname()) {
				names = append(names, u.Hostname())
			}
		}
	}
	return unique(names)
}

// SharedSettings are those that hold for any member, whatever its host and its files.
func (e *Etcd) SharedSettings() etcdflag.Settings {
	first := e.Members[0]
	shared := maps.Clone(first.Settings)
	maps.DeleteFunc(shared, func(name, value string) bool {
		_, owned := ownedFlags[name]
		ownFile := strings.HasSuffix(name, "-file") && strings.HasPrefix(value, first.Host.Certs.Dir)
		ownAddress := slices.ContainsFunc(first.Host.Addresses, func(address string) bool { return strings.Contains(value, address) })
		differs := slices.ContainsFunc(e.Members, func(m *Member) bool { return m.Settings[name] != value })
		return owned || ownFile || ownAddress || differs || value == first.Name && strings.HasSuffix(name, "-id") ||
			slices.Contains([]string{"initial-cluster-token", "listen-client-urls", "listen-peer-urls"}, name)
	})
	return shared
}
