package host

import (
	"context"
	"io/fs"
	"maps"
)

// Snapshot holds the answers to queries.
type Snapshot struct {
	Files   map[string][]byte
	Present map[string]bool
	Outputs map[string]string
	// Modes has an entry for every path that was asked about and is there.
	Modes map[string]Mode
	// PublicKeys holds, in SSH's format, the public half of each private key that was left unread.
	PublicKeys map[string]string
}

// Mode is who may do what with a file. An owner or a group that has no name is given by its number.
type Mode struct {
	Perm         fs.FileMode
	Owner, Group string
}

// NewSnapshot has no answers yet.
func NewSnapshot() Snapshot {
	return Snapshot{map[string][]byte{}, map[string]bool{}, map[string]string{}, map[string]Mode{}, map[string]string{}}
}

// Add takes over another snapshot's answers.
func (s Snapshot) Add(other Snapshot) {
	maps.Copy(s.Files, other.Files)
	maps.Copy(s.Present, other.Present)
	maps.Copy(s.Outputs, other.Outputs)
	maps.Copy(s.Modes, other.Modes)
	maps.Copy(s.PublicKeys, other.PublicKeys)
}

// Exists reports whether a path that was asked about is there.
func (s Snapshot) Exists(path string) bool { return s.Present[path] || s.Files[path] != nil }

// Look adds the answers to queries to the host's snapshot.
func (h *Host) Look(ctx context.Context, queries ...Query) error {
	found, err := h.Query(ctx, queries...)
	if h.Files == nil {
		h.Snapshot = NewSnapshot()
	}
	h.Add(found)
	return err
}
