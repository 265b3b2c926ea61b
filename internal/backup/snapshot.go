package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"os"
	"runtime/debug"
	"slices"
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

// hashCheck verifies what is written to it against the hash that etcd has put at its end.
type hashCheck struct {
	content hash.Hash
	// tail is held back, since it may be the end.
	tail []byte
	size int64
}

func newHashCheck() *hashCheck { return &hashCheck{content: sha256.New()} }

func (h *hashCheck) Write(p []byte) (int, error) {
	h.size += int64(len(p))
	h.tail = append(h.tail, p...)
	if extra := len(h.tail) - sha256.Size; extra > 0 {
		h.content.Write(h.tail[:extra])
		h.tail = slices.Delete(h.tail, 0, extra)
	}
	return len(p), nil
}

func (h *hashCheck) result() (Snapshot, error) {
	// A database is whole disk sectors.
	const sector = 512
	if h.size%sector != sha256.Size || h.size < sector {
		return Snapshot{}, errors.New("it does not end in a hash, so it was cut short, is a copy of a database file, " +
			"or is not a snapshot; use a file from `etcdspray backup` or `etcdctl snapshot save`")
	}
	if !bytes.Equal(h.tail, h.content.Sum(nil)) {
		return Snapshot{}, errors.New("it is damaged: its content does not match the hash at its end; use another snapshot")
	}
	h.content.Write(h.tail)
	return Snapshot{Size: h.size, SHA256: hex.EncodeToString(h.content.Sum(nil))}, nil
}

func viewDatabase(f *os.File, view func(*bbolt.Tx) error) (err error) {
	// The hash is taken as the file is sent, so it may be that of a broken database, on which bbolt panics.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its database is damaged: %v", cause)
		}
	}()
	db, err := bbolt.Open(pathOf(f), 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return fmt.Errorf("it is not an etcd database: %w", err)
	}
	defer db.Close()
	return db.View(view)
}

func (s *Snapshot) readDatabase(f *os.File) error {
	return viewDatabase(f, func(tx *bbolt.Tx) (err error) {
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
