package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"filippo.io/age"

	"github.com/etcdspray/etcdspray/internal/progress"
)

// Open verifies a snapshot, and that it is the one which its metadata describes, if it has any. The caller closes Plain.
func Open(ctx context.Context, from Source, name string, identities []age.Identity) (Backup, error) {
	entry, err := from.Stat(ctx, name)
	if err != nil {
		return Backup{}, fmt.Errorf("%s: %w", name, err)
	}
	b, err := describe(ctx, from, entry)
	if err != nil {
		return Backup{}, err
	}
	described := b.SHA256
	if err = b.load(ctx, from, entry, identities); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	} else if described != "" && described != b.SHA256 {
		err = fmt.Errorf("%s is intact, but it is not the snapshot that %s describes; to use it anyway, delete %[2]s",
			name, metadataFile(name))
	}
	if err != nil {
		_ = b.Plain.Close()
		return Backup{}, err
	}
	return b, nil
}

// load uses a plain file on the controller where it is, and copies anything else.
func (b *Backup) load(ctx context.Context, from Source, entry Entry, identities []age.Identity) error {
	stored, err := from.Open(ctx, entry.Name)
	if err != nil {
		return err
	}
	defer stored.Close()
	defer progress.End(ctx)
	counted := io.TeeReader(io.LimitReader(stored, entry.Size), progress.Count(ctx, "reading the snapshot", entry.Size))
	content := bufio.NewReader(counted)
	plain, hash := io.Reader(content), newHashCheck()
	if b.Encryption = ""; isAge(content) {
		if plain, err = decrypt(content, identities); err != nil {
			return err
		}
		b.Encryption = "age"
	}
	if f, isLocal := stored.(*os.File); isLocal && b.Encryption == "" {
		b.Plain, err = os.Open(pathOf(f))
	} else {
		b.Plain, err = namelessFile()
		plain = io.TeeReader(plain, b.Plain)
	}
	if err != nil {
		return err
	}
	if _, err := io.Copy(hash, plain); err != nil {
		return explainCopy(err)
	}
	if b.Snapshot, err = hash.result(); err != nil {
		return err
	}
	return b.readDatabase(b.Plain)
}

// explainCopy keeps a full disk on the controller from being taken for a damaged snapshot.
func explainCopy(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "write" {
		return fmt.Errorf("%w: %w; %s", ErrStorage, err, fixTempDir)
	}
	return err
}

const fixTempDir = "set TMPDIR to a folder with room for the snapshot"

// namelessFile is gone when the process ends, however it ends.
func namelessFile() (*os.File, error) {
	f, err := os.CreateTemp("", "etcdspray-snapshot-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w; %s", ErrStorage, err, fixTempDir)
	}
	return f, os.Remove(f.Name())
}

// pathOf also works for a file that has no name.
func pathOf(f *os.File) string { return fmt.Sprint("/dev/fd/", f.Fd()) }

// Content reads the plain snapshot from its start. Several may do so at once.
func (b Backup) Content() io.Reader { return io.NewSectionReader(b.Plain, 0, b.Size) }
