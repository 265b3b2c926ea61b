// Package backup reads and writes backups, in a folder or a bucket: an etcd snapshot, with metadata and keys beside it.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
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
	// RevisionAtStart stands in for the revision of a snapshot that only passes through.
	RevisionAtStart int64 `json:"-"`
}

// Metadata is the file beside a snapshot. A restore does not need it.
type Metadata struct {
	Format  int       `json:"format"`
	Created time.Time `json:"created"`
	// Encryption is "age" or empty. The size and the hash are those of the plain snapshot.
	Encryption string `json:"encryption,omitempty"`
	Origin
	Snapshot
}

// Backup is a snapshot file with what is known of it.
type Backup struct {
	File string `json:"file"`
	Metadata
	HasKeys bool `json:"has_keys"`
	// Plain is the verified snapshot on the controller. Only Open sets it.
	Plain *os.File `json:"-"`
}

func metadataFile(snapshot string) string { return snapshot + ".json" }

func keysFile(snapshot string) string { return snapshot + ".keys" }

// describe reads what is beside a snapshot, and not the snapshot itself.
func describe(ctx context.Context, from Source, snapshot Entry) (Backup, error) {
	b := Backup{File: snapshot.Name}
	b.Created, b.Size = snapshot.Modified.UTC().Truncate(time.Second), snapshot.Size
	_, err := from.Stat(ctx, keysFile(b.File))
	if b.HasKeys = err == nil; errors.Is(err, ErrStorage) {
		return b, err
	}
	data, err := readSmall(ctx, from, metadataFile(b.File))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return b, nil
	case errors.Is(err, ErrStorage):
		return b, err
	case err == nil:
		err = decode(data, &b.Metadata)
	}
	if err != nil {
		return b, fmt.Errorf("%s: %w; the snapshot works without this file", metadataFile(b.File), err)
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
