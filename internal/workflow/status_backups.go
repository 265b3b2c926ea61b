package workflow

import (
	"context"
	"time"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// StoredBackup is the newest backup of the main cluster in a folder or a bucket. Without one, it has only the folder.
type StoredBackup struct {
	Folder  string    `json:"folder"`
	File    string    `json:"file,omitempty"`
	Created time.Time `json:"created,omitzero"`
}

// AddBackups looks for the newest backup of this cluster. While no member tells its ID, any with the same label counts.
func (s *Status) AddBackups(ctx context.Context, store backup.Store, folder, label string) {
	s.Stored = &StoredBackup{Folder: folder}
	// The rest of the status must not wait long for a bucket that is down.
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	all, err := backup.List(ctx, store, folder)
	live := backup.Origin{Cluster: spec.MainService.Name, ClusterID: s.ClusterID, Label: label}
	for _, b := range all {
		isIDUnknown := s.ClusterID == "" && b.Cluster == live.Cluster && b.Label == label
		if isIDUnknown || b.IsSameCluster(live) {
			s.Stored.File, s.Stored.Created = b.File, b.Created
		}
	}
	if err != nil {
		s.add("no-backup", "check the place and its settings", "the backups cannot be listed: %v", err)
	} else if s.Stored.File == "" {
		s.add("no-backup", "etcdspray backup -o "+folder, "%s has no backup of this cluster", folder)
	}
	s.Healthy = len(s.Problems) == 0
}
