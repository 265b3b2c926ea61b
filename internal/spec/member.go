package spec

import (
	"maps"
	"slices"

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
	// Inherited names the settings and the variables that are an adopted cluster's own. It is nil before WithInherited.
	Inherited []string
}

// Asks reports whether the inventory itself, and not just a default, asks for a setting.
func (m *Member) Asks(setting string) bool {
	_, wanted := m.Settings[setting]
	return wanted && !m.Defaulted[setting]
}

// WithInherited returns a copy of the member that has an adopted cluster's own settings and environment.
// The settings take the place of ours and count as defaults. The member's own environment variables win.
// The copy shares only its Host with m.
func (m Member) WithInherited(settings etcdflag.Settings, environment map[string]string) Member {
	m.Inherited = append([]string{}, slices.Sorted(maps.Keys(settings))...)
	m.Inherited = append(m.Inherited, slices.Sorted(maps.Keys(environment))...)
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

// BackupDir holds the member's scheduled snapshots.
func (m *Member) BackupDir() string { return m.Host.Paths.BackupDir(m.Service) }
