package backup

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"
)

func TestPrune(t *testing.T) {
	t.Chdir(t.TempDir())
	data, ours := snapshot(t, 2, 0), Origin{Cluster: "etcd", ClusterID: "a"}
	saveAt := func(day int, origin Origin, name string) Backup {
		taken := time.Date(2027, 1, day, 0, 0, 0, 0, time.UTC)
		if name == "" {
			name = NameIn(".", origin.Cluster, taken, false)
		}
		return must(Save(t.Context(), Target{Store: Disk, Name: name, Taken: taken, Keys: []byte("k")}, func(w io.Writer) (Origin, error) {
			_, err := w.Write(data)
			return origin, err
		}))
	}
	saveAt(1, ours, "etcd-20270101T000000Z.db")
	saveAt(1, Origin{Cluster: "etcd", ClusterID: "b"}, "")
	saveAt(1, Origin{Cluster: "etcd-events", ClusterID: "a"}, "")
	saveAt(1, Origin{Cluster: "etcd", ClusterID: "a", Label: "other"}, "")
	oldest, old := saveAt(3, ours, ""), saveAt(4, ours, "")
	saveAt(5, ours, "")
	// The controller's clock has been put back, and the backup just saved stays all the same.
	deleted := must(Prune(t.Context(), Disk, ".", saveAt(2, ours, ""), 2))
	if diff := cmp.Diff([]string{path.Base(oldest.File), path.Base(old.File)}, deleted); diff != "" {
		t.Error(diff)
	}
	if left := must(os.ReadDir(".")); len(left) != 6*3 {
		t.Errorf("left: %v", left)
	}
	_, err := Prune(t.Context(), Disk, ".", oldest, 1)
	fails(t, err, "no older backup is deleted")

	labelled := saveAt(6, Origin{Cluster: "etcd", ClusterID: "restored", Label: "other"}, "")
	if deleted := must(Prune(t.Context(), Disk, ".", labelled, 1)); len(deleted) != 1 {
		t.Errorf("under one label, %v were deleted", deleted)
	}
}

// fullDisk fails to give a snapshot its name.
type fullDisk struct{ Store }

func (d fullDisk) Create(ctx context.Context, name string, fill func(io.Writer) error) error {
	if !IsSnapshotName(name) {
		return d.Store.Create(ctx, name, fill)
	}
	return errors.Join(fill(io.Discard), syscall.ENOSPC)
}

func TestFailedSaveLeavesNothingBeside(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := Save(t.Context(), Target{Store: fullDisk{Disk}, Name: "a.db", Keys: []byte("k")}, sending(snapshot(t, 2, 0)))
	fails(t, err, "no space")
	if left := must(os.ReadDir(".")); len(left) > 0 {
		t.Errorf("left: %v", left)
	}
}

func TestAge(t *testing.T) {
	t.Chdir(t.TempDir())
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	owner, stranger := must(age.GenerateX25519Identity()), must(age.GenerateX25519Identity())
	data, recipients := snapshot(t, 7, 0), []age.Recipient{owner.Recipient()}
	keys := must(EncryptKeys(must(Keys{EtcdCA: "cert"}.Encode()), recipients))
	target := Target{Store: Disk, Name: "a.db.age", Recipients: recipients, Keys: keys}
	_, err := Save(t.Context(), target, sending(data[:len(data)-512]))
	fails(t, err, "failed its check")
	must(Save(t.Context(), target, sending(data)))

	b := must(Open(t.Context(), Disk, "a.db.age", []age.Identity{stranger, owner}))
	defer b.Plain.Close()
	if !slices.Equal(must(io.ReadAll(b.Content())), data) || b.Revision != 7 || b.Encryption != "age" {
		t.Errorf("got %+v", b)
	}
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("the plain snapshot has a name: %v", left)
	}
	if got := must(ReadKeys(t.Context(), Disk, "a.db.age", []age.Identity{owner}, nil)); got.EtcdCA != "cert" {
		t.Errorf("got %+v", got)
	}
	_, err = verify(t, "a.db.age")
	fails(t, err, "--age-identity")
	_, err = verify(t, "a.db.age", stranger)
	fails(t, err, "did not match")
	sealed := must(os.ReadFile("a.db.age"))
	write(t, "cut.db.age", sealed[:len(sealed)-100])
	_, err = verify(t, "cut.db.age", owner)
	fails(t, err, "cut.db.age: ")
}

func TestCountKeys(t *testing.T) {
	t.Chdir(t.TempDir())
	history := map[string]string{}
	for i, entry := range strings.Fields(`/registry/pods/a/x /registry/pods/a/x /registry/pods/a/y -/registry/pods/a/y
		/registry/secrets/a/x -/registry/secrets/a/x /registry/secrets/a/x /registry/minions/n /registry/services/specs/a/x
		/registry/services/endpoints/a/x /registry/cert-manager.io/issuers/a/x /registry/health /calico/v1/x compact_rev_key`) {
		key, isDeletion := strings.CutPrefix(entry, "-")
		revision := revisionKey(uint64(i+2)) + map[bool]string{true: "t"}[isDeletion]
		history[revision] = string(must(proto.Marshal(&mvccpb.KeyValue{Key: []byte(key)})))
	}
	write(t, "a.db", hashed(database(t, buckets{"key": history, "meta": nil})))
	b := must(Open(t.Context(), Disk, "a.db", nil))
	defer b.Plain.Close()
	want := map[string]int{
		"pods": 1, "secrets": 1, "nodes": 1, "services": 1, "endpoints": 1, "issuers.cert-manager.io": 1,
		"/registry/": 1, "/calico/": 1, "other": 1,
	}
	if diff := cmp.Diff(want, must(b.CountKeys())); diff != "" {
		t.Error(diff)
	}
}
