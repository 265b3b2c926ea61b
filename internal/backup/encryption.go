package backup

import (
	"bytes"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"
)

// EncryptedPrefix starts each value that an API server has encrypted.
const EncryptedPrefix = "k8s:enc:"

// HasEncryptedData reports whether an API server has stored anything in the snapshot with a key of its own.
// It reads every value, so it is asked only when no such key is at hand.
func (b Backup) HasEncryptedData() (found bool, err error) {
	db, err := bbolt.Open(b.File, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if err != nil {
		return false, err
	}
	defer db.Close()
	err = db.View(func(tx *bbolt.Tx) error {
		return tx.Bucket([]byte("key")).ForEach(func(_, record []byte) error {
			var kv mvccpb.KeyValue
			err := proto.Unmarshal(record, &kv)
			found = found || bytes.HasPrefix(kv.Value, []byte(EncryptedPrefix))
			return err
		})
	})
	return found, err
}
