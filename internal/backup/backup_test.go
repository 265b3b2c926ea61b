package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
	"go.etcd.io/bbolt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func revisionKey(main uint64) string {
	return string(binary.BigEndian.AppendUint64(nil, main)) + "_\x00\x00\x00\x00\x00\x00\x00\x00"
}

type buckets map[string]map[string]string

func database(t *testing.T, content buckets) []byte {
	path := filepath.Join(t.TempDir(), "db")
	db := must(bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, PageSize: 4096}))
	err := db.Update(func(tx *bbolt.Tx) (err error) {
		for name, entries := range content {
			bucket := must(tx.CreateBucket([]byte(name)))
			for key, value := range entries {
				err = errors.Join(err, bucket.Put([]byte(key), []byte(value)))
			}
		}
		return err
	})
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

// hashed ends a database as etcd ends a snapshot.
func hashed(db []byte) []byte {
	sum := sha256.Sum256(db)
	return slices.Concat(db, sum[:])
}

func snapshot(t *testing.T, last, compacted uint64) []byte {
	return hashed(database(t, buckets{
		"key":     {revisionKey(1): "a", revisionKey(last): "b"},
		"meta":    {"finishedCompactRev": revisionKey(compacted)},
		"cluster": {"clusterVersion": "3.6.0"},
	}))
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func sending(data []byte) func(io.Writer) (Origin, error) {
	return func(w io.Writer) (Origin, error) {
		_, err := w.Write(data)
		return Origin{Cluster: "etcd", Member: "etcd1"}, err
	}
}

func save(t *testing.T, name string, keys []byte, take Take) (Backup, error) {
	return Save(t.Context(), Target{Store: Disk, Name: name, Taken: time.Now(), Keys: keys}, take)
}

func verify(t *testing.T, name string, identities ...age.Identity) (Backup, error) {
	b, err := Open(t.Context(), Disk, name, identities)
	_ = b.Plain.Close()
	b.Plain = nil
	return b, err
}

func fails(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestSaveAndVerify(t *testing.T) {
	t.Chdir(t.TempDir())
	data := snapshot(t, 300, 200)
	saved := must(save(t, "a.db", []byte("sealed"), sending(data)))
	want := Snapshot{Size: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Revision: 300, ClusterVersion: "3.6.0"}
	if saved.Snapshot != want || saved.Member != "etcd1" || !saved.HasKeys {
		t.Errorf("got %+v, want %+v", saved, want)
	}
	if diff := cmp.Diff(saved, must(verify(t, "a.db"))); diff != "" {
		t.Error(diff)
	}
	if !bytes.Equal(must(os.ReadFile("a.db")), data) {
		t.Error("the file is not the plain snapshot")
	}
	for _, name := range []string{"a.db", "a.db.json", "a.db.keys"} {
		if mode := must(os.Stat(name)).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestRevision(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, data := range map[int64][]byte{9: snapshot(t, 5, 9), 1: hashed(database(t, buckets{"key": nil, "meta": nil}))} {
		write(t, "a.db", data)
		if got := must(verify(t, "a.db")).Revision; got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestDamagedFilesAreNeitherTrustedNorKept(t *testing.T) {
	t.Chdir(t.TempDir())
	good := snapshot(t, 2, 0)
	db := good[:len(good)-sha256.Size]
	flipped := slices.Clone(good)
	flipped[9000] ^= 1
	for _, c := range []struct {
		data []byte
		want string
	}{
		{nil, "is not a snapshot"},
		{good[:len(good)-100], "cut short"},
		{db, "a copy of a database file"},
		{good[:8192+sha256.Size], "does not match the hash"},
		{flipped, "does not match the hash"},
		{hashed(bytes.Repeat([]byte("text"), 4096)), "not an etcd database"},
		{hashed(database(t, buckets{"other": nil})), "not an etcd database: it has no keys"},
		{hashed(slices.Concat(db[:8192], bytes.Repeat([]byte{0xff}, len(db)-8192))), "its database is damaged"},
	} {
		_, err := save(t, "new.db", nil, sending(c.data))
		fails(t, err, "the snapshot from etcd1 failed its check and was not saved")
		write(t, "bad.db", c.data)
		_, err = verify(t, "bad.db")
		fails(t, err, c.want)
	}
	_, err := save(t, "new.db", nil, func(io.Writer) (Origin, error) { return Origin{}, io.ErrUnexpectedEOF })
	fails(t, err, "unexpected EOF")
	if left := must(os.ReadDir(".")); len(left) != 1 {
		t.Errorf("left: %v", left)
	}
	_, err = verify(t, "absent.db")
	fails(t, err, "absent.db: no such file")
}

func TestSaveReplacesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, taken := range map[string]string{"a.db": "a.db", "b.db": "b.db.keys"} {
		write(t, taken, []byte("precious"))
		_, err := save(t, name, nil, sending(snapshot(t, 2, 0)))
		fails(t, err, taken+" exists")
	}
}

func TestMetadataMustFit(t *testing.T) {
	t.Chdir(t.TempDir())
	must(save(t, "a.db", nil, sending(snapshot(t, 2, 0))))
	write(t, "a.db", snapshot(t, 3, 0))
	_, err := verify(t, "a.db")
	fails(t, err, "a.db is intact, but it is not the snapshot that a.db.json describes")
	for metadata, want := range map[string]string{
		`{"format": 2, "size": {"bytes": 1}}`: "a.db.json: it has format 2, and this etcdspray reads format 1",
		`{"format": 1`:                        "the snapshot works without this file",
	} {
		write(t, "a.db.json", []byte(metadata))
		_, err := verify(t, "a.db")
		fails(t, err, want)
	}
}

func TestList(t *testing.T) {
	t.Chdir(t.TempDir())
	must(save(t, "named", nil, sending(snapshot(t, 2, 0))))
	for _, name := range []string{"plain.db", "plain.db.json", "notes.txt"} {
		write(t, name, []byte("x"))
	}
	if err := errors.Join(os.Chtimes("plain.db", time.Time{}, time.Unix(1e9, 0)), os.Mkdir("folder.db", 0o700)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, b := range must(List(t.Context(), Disk, ".")) {
		got = append(got, fmt.Sprint(b.File, " ", b.Revision))
	}
	if diff := cmp.Diff([]string{"plain.db 0", "named 2"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	unsealed := func(data []byte) ([]byte, error) { return data, nil }
	keys := Keys{Format: format, EtcdCA: "cert", EtcdCAKey: "key", Kubernetes: map[string]string{"sa.key": "other"}}
	write(t, "a.db.keys", must(keys.Encode()))
	if diff := cmp.Diff(keys, must(ReadKeys(t.Context(), Disk, "a.db", nil, unsealed))); diff != "" {
		t.Error(diff)
	}
	_, err := ReadKeys(t.Context(), Disk, "a.db", nil, func([]byte) ([]byte, error) { return nil, errors.New("wrong password") })
	fails(t, err, "a.db.keys: wrong password")
	write(t, "a.db.keys", []byte(`{"format": 2}`))
	_, err = ReadKeys(t.Context(), Disk, "a.db", nil, unsealed)
	fails(t, err, "a.db.keys: it has format 2")
}
