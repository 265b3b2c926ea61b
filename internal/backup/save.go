package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"filippo.io/age"
)

// Target says where and how to save a backup.
type Target struct {
	Store Store
	Name  string
	Taken time.Time
	// Recipients, if there are any, are those who can decrypt the snapshot.
	Recipients []age.Recipient
	// Keys is encrypted already. It may be nil.
	Keys []byte
}

// Take writes a snapshot, and tells where it is from.
type Take func(io.Writer) (Origin, error)

// Save streams a snapshot into a store. It gets its name last, once it is verified and its metadata and keys are there.
// It replaces no backup.
func Save(ctx context.Context, t Target, take Take) (Backup, error) {
	// Keys that an earlier backup has left would pass for this one's.
	for _, name := range []string{t.Name, keysFile(t.Name)} {
		if _, err := t.Store.Stat(ctx, name); err == nil {
			return Backup{}, fmt.Errorf("%s exists, and a backup never replaces another; choose another name", name)
		}
	}
	b := Backup{File: t.Name, Metadata: Metadata{Format: format, Created: t.Taken.UTC().Truncate(time.Second)}, HasKeys: t.Keys != nil}
	var isReceived bool
	err := t.Store.Create(ctx, t.Name, func(w io.Writer) error {
		if err := b.receive(w, t.Recipients, take); err != nil {
			return err
		}
		isReceived = true
		return t.writeBeside(ctx, b.Metadata)
	})
	if err != nil && isReceived {
		t.removeBeside(ctx)
	}
	return b, err
}

func (t Target) writeBeside(ctx context.Context, m Metadata) error {
	if t.Keys != nil {
		if err := writeSmall(ctx, t.Store, keysFile(t.Name), t.Keys); err != nil {
			return err
		}
	}
	metadata, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return writeSmall(ctx, t.Store, metadataFile(t.Name), append(metadata, '\n'))
}

// removeBeside looks first, since a snapshot may have arrived although the answer has not.
func (t Target) removeBeside(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if _, err := t.Store.Stat(ctx, t.Name); errors.Is(err, fs.ErrNotExist) {
		_ = t.Store.Remove(ctx, keysFile(t.Name))
		_ = t.Store.Remove(ctx, metadataFile(t.Name))
	}
}

func (m *Metadata) receive(w io.Writer, recipients []age.Recipient, take Take) (err error) {
	finish := func() error { return nil }
	if len(recipients) > 0 {
		encrypted, err := age.Encrypt(w, recipients...)
		if err != nil {
			return err
		}
		w, finish, m.Encryption = encrypted, encrypted.Close, "age"
	}
	hash := newHashCheck()
	if m.Origin, err = take(io.MultiWriter(w, hash)); err != nil {
		return err
	}
	m.Snapshot, err = hash.result()
	m.Revision = m.RevisionAtStart
	// Only a plain file can be opened as a database.
	if f, ok := w.(*os.File); ok && err == nil {
		err = m.readDatabase(f)
	}
	if err != nil {
		return fmt.Errorf("the snapshot from %s failed its check and was not saved: %w", m.Member, err)
	}
	return finish()
}
