package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
)

// Start is how a member finds its cluster when it has no data yet.
type Start struct {
	Peers    []Peer
	Existing bool
}

// Peer is an entry of the initial cluster.
type Peer struct {
	Name string
	URLs []string
}

// NewCluster is the Start of a new cluster with these members.
func NewCluster(members []*Member) Start {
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

// SettingsFor adds the initial cluster and its state to the member's settings.
func (m *Member) SettingsFor(start Start) etcdflag.Settings {
	settings := maps.Clone(m.Settings)
	settings["initial-cluster"] = start.InitialCluster()
	settings["initial-cluster-state"] = "new"
	if start.Existing {
		settings["initial-cluster-state"] = "existing"
	}
	return settings
}
