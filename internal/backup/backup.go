package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
)

// format is the version of the metadata file and of the keys file.
const format = 1

// Origin is where a snapshot was taken.
type Origin struct {
	// Cluster is etcd or etcd-events.
	Cluster     string `json:"cluster,omitempty"`
	ClusterID   string `json:"cluster_id,omitempty"`
	Member      string `json:"member,omitempty"`
	EtcdVersion string `json:"etcd_version,omitempty"`
	// Label is etcdspray_cluster_label.
	Label string `json:"cluster_label,omitempty"`
}

// Metadata is the file beside a snapshot. A restore does not need it.
type Metadata struct {
	Format  int       `json:"format"`
	Created time.Time `json:"created"`
	Origin
	Snapshot
}

// Backup is a snapshot file with what is known of it.
type Backup struct {
	File string `json:"file"`
	Metadata
	HasKeys bool `json:"has_keys"`
}

func metadataFile(snapshot string) string { return snapshot + ".json" }

func keysFile(snapshot string) string { return snapshot + ".keys" }

// Save gives a snapshot its name only once it is whole and verified. It replaces no file. keys may be nil.
func Save(path string, keys []byte, take func(io.Writer) (Origin, error)) (Backup, error) {
	// Keys that an earlier backup has left would pass for this one's.
	for _, file := range []string{path, keysFile(path)} {
		if _, err := os.Lstat(file); err == nil {
			return Backup{}, fmt.Errorf("%s exists, and a backup never replaces another; choose another name", file)
		}
	}
	b := Backup{File: path, Metadata: Metadata{Format: format, Created: time.Now().UTC().Truncate(time.Second)}, HasKeys: keys != nil}
	err := atomicfile.Write(path, 0o600, func(f *os.File) (err error) {
		if b.Origin, err = take(f); err != nil {
			return err
		}
		if b.Snapshot, err = inspect(f.Name()); err != nil {
			return fmt.Errorf("the snapshot from %s failed its check and was not saved: %w", b.Member, err)
		}
		return nil
	})
	if err != nil {
		return b, err
	}
	metadata, err := json.MarshalIndent(b.Metadata, "", "  ")
	if err == nil {
		err = atomicfile.WriteBytes(metadataFile(path), 0o600, append(metadata, '\n'))
	}
	if err == nil && keys != nil {
		err = atomicfile.WriteBytes(keysFile(path), 0o600, keys)
	}
	return b, err
}

// Verify checks a snapshot, and that it is the one which its metadata describes, if it has any.
func Verify(path string) (Backup, error) {
	snapshot, err := inspect(path)
	if err != nil {
		return Backup{}, fmt.Errorf("%s: %w", path, err)
	}
	b, err := describe(path)
	if err == nil && b.SHA256 != "" && b.SHA256 != snapshot.SHA256 {
		err = fmt.Errorf("%s is intact, but it is not the snapshot that %s describes; to use it anyway, delete %[2]s",
			path, metadataFile(path))
	}
	b.Snapshot = snapshot
	return b, err
}

// describe reads what is beside a snapshot, and not the snapshot itself.
func describe(path string) (Backup, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Backup{}, err
	}
	_, noKeys := os.Stat(keysFile(path))
	b := Backup{File: path, HasKeys: noKeys == nil}
	b.Created, b.Size = info.ModTime().UTC().Truncate(time.Second), info.Size()
	data, err := os.ReadFile(metadataFile(path))
	if errors.Is(err, fs.ErrNotExist) {
		return b, nil
	}
	if err == nil {
		err = decode(data, &b.Metadata)
	}
	if err != nil {
		return b, fmt.Errorf("%s: %w; the snapshot works without this file", metadataFile(path), err)
	}
	return b, nil
}

// decode looks at the format first, since the other fields of a newer one may mean anything.
func decode[T any](data []byte, into *T) error {
	var header struct{ Format int }
	if err := json.Unmarshal(data, &header); err != nil {
		return err
	}
	if header.Format != format {
		return fmt.Errorf("it has format %d, and this etcdspray reads format %d, so use the version that wrote it",
			header.Format, format)
	}
	return json.Unmarshal(data, into)
}

// List describes the snapshots in a folder, the oldest first: files named *.db, and any that has metadata.
func List(dir string) ([]Backup, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	backups := []Backup{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		// A snapshot with broken metadata is still worth listing.
		if b, _ := describe(path); b.File != "" && !entry.IsDir() && (filepath.Ext(path) == ".db" || b.SHA256 != "") {
			backups = append(backups, b)
		}
	}
	slices.SortFunc(backups, func(a, b Backup) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.File, b.File)) })
	return backups, nil
}
