package instance

import (
	"path"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Marker is a file that outlives a run, to tell the next one what was under way. Its value is part of a released file name.
type Marker string

const (
	// FirstStart is set from before a new cluster's first start until it has been healthy.
	FirstStart Marker = "founding"
	// Restoring is set while some members may have the restored data and others the old.
	Restoring Marker = "restoring"
	// Retired stays on a bootstrap host that has served.
	Retired Marker = "retired"
	// Replaced holds the ID of the cluster that a restore replaced without some of its members.
	Replaced Marker = "replaced"
	// dataCheckPending is set while the check for the data has its files, and may not be in force.
	dataCheckPending Marker = "data-check-pending"
)

// Path is the marker's file.
func (s *State) Path(m Marker) string { return path.Join(spec.StateDir, s.Service.Name+"."+string(m)) }

// Has reports whether the host has a marker.
func (s *State) Has(m Marker) bool { return s.Host.Exists(s.Path(m)) }

// ReplacedCluster is the ID in the marker Replaced, or "".
func (s *State) ReplacedCluster() string {
	return strings.TrimSpace(string(s.Host.Files[s.Path(Replaced)]))
}

// RestartMarker is the file behind NeedsRestart.
func (s *State) RestartMarker() string { return host.RestartMarker(s.Service.Name) }
