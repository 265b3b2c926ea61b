package backup

import (
	"bytes"
	"cmp"
	"strings"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"
)

// mappedAtOnce is how much is read before the database is opened anew, since the pages stay in memory while it is open.
const mappedAtOnce = 16 << 20

// eachRecord reads the whole history, the oldest write first.
func (b Backup) eachRecord(visit func(kv *mvccpb.KeyValue, isDeletion bool)) (err error) {
	for next := []byte{}; next != nil && err == nil; {
		err = viewDatabase(b.Plain, func(tx *bbolt.Tx) error {
			cursor := tx.Bucket([]byte("key")).Cursor()
			revision, record := cursor.Seek(next)
			for read := 0; revision != nil && read < mappedAtOnce; revision, record = cursor.Next() {
				var kv mvccpb.KeyValue
				if err := proto.Unmarshal(record, &kv); err != nil {
					return err
				}
				// A revision takes 17 bytes, and etcd marks a deletion with one more.
				visit(&kv, len(revision) > 17)
				read += len(record)
			}
			next = bytes.Clone(revision)
			return nil
		})
	}
	return err
}

// EncryptedPrefix starts each value that an API server has encrypted.
const EncryptedPrefix = "k8s:enc:"

// HasEncryptedData reports whether an API server has stored anything in the snapshot with a key of its own.
// It reads every value, so it is asked only when no such key is at hand.
func (b Backup) HasEncryptedData() (found bool, err error) {
	err = b.eachRecord(func(kv *mvccpb.KeyValue, _ bool) {
		found = found || bytes.HasPrefix(kv.Value, []byte(EncryptedPrefix))
	})
	return found, err
}

// CountKeys counts the keys at the snapshot's revision, by their kind.
func (b Backup) CountKeys() (map[string]int, error) {
	keys := map[string]bool{}
	err := b.eachRecord(func(kv *mvccpb.KeyValue, isDeletion bool) {
		if isDeletion {
			delete(keys, string(kv.Key))
		} else {
			keys[string(kv.Key)] = true
		}
	})
	counts := map[string]int{}
	for key := range keys {
		counts[kindOf(key)]++
	}
	return counts, err
}

// kindOf gives the name that kubectl has for an object's resource. Any other key counts for its first folder.
func kindOf(key string) string {
	parts := strings.SplitN(key, "/", 5)
	switch {
	case len(parts) < 3 || parts[0] != "":
		return "other"
	case parts[1] != "registry" || len(parts) < 4:
		return "/" + parts[1] + "/"
	}
	switch resource, next := parts[2], parts[3]; {
	case strings.Contains(resource, "."):
		return next + "." + resource
	case resource == "services" && next == "endpoints":
		return next
	default:
		return cmp.Or(storedAs[resource], resource)
	}
}

// storedAs has the resources that the API server keeps under an older name.
var storedAs = map[string]string{"minions": "nodes", "controllers": "replicationcontrollers", "ingress": "ingresses"}
