// Package backup reads and writes backups on the controller: a plain etcd snapshot, with metadata and keys beside it.
package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
)

// Snapshot is what a verified snapshot file says of itself.
type Snapshot struct {
	Size     int64  `json:"size"`
	SHA256   string `json:"sha256"`
	Revision int64  `json:"revision"`
	// ClusterVersion is the oldest etcd that can read it, such as 3.6.0.
	ClusterVersion string `json:"cluster_version"`
	// Auth is nil unless etcd's own authentication is on in it.
	Auth *Auth `json:"-"`
}

// inspect verifies a snapshot against the hash that etcd has put at its end.
func inspect(path string) (Snapshot, error) {
	s, err := checkHash(path)
	if err == nil {
		err = s.readDatabase(path)
	}
	return s, err
}

func checkHash(path string) (Snapshot, error) {
	f, err := os.Open(path)
	if err != nil {
		return Snapshot{}, errors.Unwrap(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Snapshot{}, err
	}
	// A database is whole disk sectors.
	const sector = 512
	if info.Size()%sector != sha256.Size || info.Size() < sector {
		return Snapshot{}, errors.New("it does not end in a hash, so it was cut short, is a copy of a database file, " +
			"or is not a snapshot; use a file from `etcdspray backup` or `etcdctl snapshot save`")
	}
	content, whole := sha256.New(), sha256.New()
	if _, err := io.CopyN(io.MultiWriter(content, whole), f, info.Size()-sha256.Size); err != nil {
		return Snapshot{}, err
	}
	stored, err := io.ReadAll(io.TeeReader(f, whole))
	if err == nil && !bytes.Equal(stored, content.Sum(nil)) {
		err = errors.New("it is damaged: its content does not match the hash at its end; use another snapshot")
	}
	return Snapshot{Size: info.Size(), SHA256: hex.EncodeToString(whole.Sum(nil))}, err
}

func (s *Snapshot) readDatabase(path string) (err error) {
	// The hash is taken as the file is sent, so it may be that of a broken database, on which bbolt panics.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its database is damaged: %v", cause)
		}
	}()
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return fmt.Errorf("it is not an etcd database: %w", err)
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		keys, meta := tx.Bucket([]byte("key")), tx.Bucket([]byte("meta"))
		if keys == nil || meta == nil {
			return errors.New("it is not an etcd database: it has no keys")
		}
		// Keys are stored by revision. A compaction may have taken the last one away.
		last, _ := keys.Cursor().Last()
		s.Revision = max(1, revision(last), revision(meta.Get([]byte("finishedCompactRev"))))
		if cluster := tx.Bucket([]byte("cluster")); cluster != nil {
			s.ClusterVersion = string(cluster.Get([]byte("clusterVersion")))
		}
		s.Auth, err = readAuth(tx)
		return err
	})
}

func revision(key []byte) int64 {
	if len(key) < 8 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(key))
}
