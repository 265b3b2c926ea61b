package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// FileName is that of a backup which the user has not named.
func FileName(cluster string, taken time.Time, encrypted bool) string {
	return cluster + taken.UTC().Format("-20060102T150405Z") + extension(encrypted)
}

// NameIn is FileName for a folder, into which other clusters may write in the same second.
func NameIn(folder, cluster string, taken time.Time, encrypted bool) string {
	name := strings.TrimSuffix(FileName(cluster, taken, false), extension(false)) + "-" + strings.ToLower(rand.Text()[:6])
	return strings.TrimRight(folder, "/") + "/" + name + extension(encrypted)
}

var fromNameIn = regexp.MustCompile(`(^|/)etcd(-events)?-\d{8}T\d{6}Z-[a-z2-7]{6}\.db(\.age)?$`)

func extension(encrypted bool) string {
	if encrypted {
		return ".db.age"
	}
	return ".db"
}

// IsSnapshotName reports whether a name ends as those of snapshots do.
func IsSnapshotName(name string) bool {
	return strings.HasSuffix(name, extension(false)) || strings.HasSuffix(name, extension(true))
}

// List describes the snapshots in a folder, the oldest first: files that are named as such, and any that has metadata.
func List(ctx context.Context, store Store, folder string) ([]Backup, error) {
	entries, err := store.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	listed := listing{store, map[string]Entry{}}
	for _, e := range entries {
		listed.entries[e.Name] = e
	}
	backups := make([]Backup, len(entries))
	var group errgroup.Group
	group.SetLimit(16)
	for i, e := range entries {
		group.Go(func() (err error) {
			// A snapshot with broken metadata is still worth listing.
			if backups[i], err = describe(ctx, listed, e); errors.Is(err, ErrStorage) {
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	backups = slices.DeleteFunc(backups, func(b Backup) bool { return !IsSnapshotName(b.File) && b.SHA256 == "" })
	slices.SortFunc(backups, func(a, b Backup) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.File, b.File)) })
	return backups, nil
}

// listing spares a store the questions that its list has answered.
type listing struct {
	Source
	entries map[string]Entry
}

func (l listing) Stat(_ context.Context, name string) (Entry, error) {
	if e, ok := l.entries[name]; ok {
		return e, nil
	}
	return Entry{}, fs.ErrNotExist
}

func (l listing) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if _, err := l.Stat(ctx, name); err != nil {
		return nil, err
	}
	return l.Source.Open(ctx, name)
}

// IsSameCluster goes by the label if there is one, since a restore changes the ID.
func (o Origin) IsSameCluster(other Origin) bool {
	return o.Cluster == other.Cluster && o.Label == other.Label && (o.Label != "" || o.ClusterID != "" && o.ClusterID == other.ClusterID)
}

// Prune deletes the oldest backups of a folder, until the one just saved is among the last keep.
// It counts and deletes only those that NameIn has named, and whose metadata shows them to be of the same cluster.
func Prune(ctx context.Context, store Store, folder string, saved Backup, keep int) (deleted []string, err error) {
	all, err := List(ctx, store, folder)
	if err != nil {
		return nil, err
	}
	isSaved := func(b Backup) bool { return path.Base(b.File) == path.Base(saved.File) }
	if !slices.ContainsFunc(all, isSaved) {
		return nil, fmt.Errorf("%w: %s is not listed, so no older backup is deleted", ErrStorage, saved.File)
	}
	older := slices.DeleteFunc(all, func(b Backup) bool {
		return isSaved(b) || !fromNameIn.MatchString(b.File) || !b.IsSameCluster(saved.Origin)
	})
	for _, b := range older[:max(0, len(older)-(keep-1))] {
		// The snapshot goes first, so that what is left by a run that is cut short is no backup.
		for _, name := range []string{b.File, keysFile(b.File), metadataFile(b.File)} {
			if err := store.Remove(ctx, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return deleted, err
			}
		}
		deleted = append(deleted, b.File)
	}
	return deleted, nil
}
