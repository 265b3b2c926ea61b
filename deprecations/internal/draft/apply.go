package draft

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/etcdspray/etcdspray/internal/atomicfile"
)

// Apply takes the first n steps, in order, each of them atomic. It takes none
// if a file is no longer what the draft was made from.
func (d *Draft) Apply(n int) error {
	if err := d.checkUnchanged(); err != nil {
		return fmt.Errorf("%w; nothing was written, so run --fix again", err)
	}
	for i, s := range d.steps[:n] {
		var err error
		if s.to != "" {
			err = os.Rename(s.path, s.to)
		} else {
			err = replace(moved(s.path, d.steps[:i]), s.content)
		}
		if err != nil {
			return fmt.Errorf("cannot change %s: %w; no file is half written, so correct that and run --fix again", s.path, cause(err))
		}
	}
	return nil
}

// cause drops the path from an error, which may be that of a temporary file.
func cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}

func (d *Draft) checkUnchanged() error {
	for _, s := range d.steps {
		if s.to != "" {
			if _, err := os.Lstat(s.to); err == nil {
				return fmt.Errorf("%s was created while --fix was running", s.to)
			}
			continue
		}
		f := d.files[Real(s.path)]
		now, err := os.ReadFile(s.path)
		if errors.Is(err, fs.ErrNotExist) != f.created || !bytes.Equal(now, f.before) {
			return fmt.Errorf("%s changed while --fix was running", s.path)
		}
	}
	return nil
}

// replace swaps a file's content, and keeps its mode, its owner and the links to it.
func replace(path string, content []byte) error {
	path = Real(path)
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	mode := fs.FileMode(0o644)
	old, err := os.Stat(path)
	if err == nil {
		mode = old.Mode()
	}
	defer syncFolder(folder)
	// The temporary name starts with a dot, so Ansible skips it should it be left behind.
	return atomicfile.Write(path, mode, func(f *os.File) error {
		if old != nil {
			keepOwner(f, old)
		}
		_, err := f.Write(content)
		return err
	})
}

// syncFolder keeps the steps in order across a crash, on file systems that can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}
