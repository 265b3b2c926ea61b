package backup

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
)

// ErrStorage is in the error of a Source that could not be reached or has refused. It says nothing about a backup.
var ErrStorage = errors.New("the storage has failed")

// Entry is one file, under the whole name by which a user knows it.
type Entry struct {
	Name     string
	Size     int64
	Modified time.Time
}

// Source has files to read. One that it lacks gives fs.ErrNotExist.
type Source interface {
	Stat(ctx context.Context, name string) (Entry, error)
	Open(ctx context.Context, name string) (io.ReadCloser, error)
}

// Store is where backups are kept.
type Store interface {
	Source
	// List gives the files that are directly in a folder.
	List(ctx context.Context, folder string) ([]Entry, error)
	// Create gives a file its name only if fill succeeds.
	Create(ctx context.Context, name string, fill func(io.Writer) error) error
	Remove(ctx context.Context, name string) error
}

// Disk is the controller's own files.
var Disk Store = disk{}

type disk struct{}

func (disk) Stat(_ context.Context, name string) (Entry, error) {
	info, err := os.Stat(name)
	if err != nil {
		return Entry{}, errors.Unwrap(err)
	}
	return Entry{name, info.Size(), info.ModTime()}, nil
}

func (disk) Open(_ context.Context, name string) (io.ReadCloser, error) {
	f, err := os.Open(name)
	return f, errors.Unwrap(err)
}

func (disk) List(_ context.Context, folder string) ([]Entry, error) {
	files, err := os.ReadDir(folder)
	var entries []Entry
	for _, file := range files {
		name := filepath.Join(folder, file.Name())
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			entries = append(entries, Entry{name, info.Size(), info.ModTime()})
		}
	}
	return entries, err
}

func (disk) Create(_ context.Context, name string, fill func(io.Writer) error) error {
	return atomicfile.Write(name, 0o600, func(f *os.File) error { return fill(f) })
}

func (disk) Remove(_ context.Context, name string) error { return os.Remove(name) }

// readSmall is for metadata and keys, which are a few KiB.
func readSmall(ctx context.Context, from Source, name string) ([]byte, error) {
	r, err := from.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, 16<<20))
}

func writeSmall(ctx context.Context, to Store, name string, content []byte) error {
	return to.Create(ctx, name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
