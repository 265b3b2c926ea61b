package draft

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Apply takes the first n steps, in order, each of them atomic. It takes none
// if a file is no longer what the draft was made from.
func (d *Draft) Apply(n int) error {
	if err := d.checkUnchanged(); err != nil {
		return fmt.Errorf("%w; nothing was written", err)
	}
	for i, s := range d.steps[:n] {
		var err error
		if s.to != "" {
			err = os.Rename(s.path, s.to)
		} else {
			err = replace(moved(s.path, d.steps[:i]), s.content)
		}
		if err != nil {
			return fmt.Errorf("cannot change %s: %w; no file is half written, so mend that and run the fix again", s.path, cause(err))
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
				return fmt.Errorf("%s appeared while the fix was prepared", s.to)
			}
			continue
		}
		f := d.files[Real(s.path)]
		now, err := os.ReadFile(s.path)
		if errors.Is(err, fs.ErrNotExist) != f.created || !bytes.Equal(now, f.before) {
			return fmt.Errorf("%s changed while the fix was prepared", s.path)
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
	// Ansible skips names that start with a dot, should this one be left behind.
	temporary, err := os.CreateTemp(folder, ".etcdspray-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(content)
	if err == nil {
		err = inherit(temporary, path)
	}
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary.Name(), path); err != nil {
		return err
	}
	syncFolder(folder)
	return nil
}

func inherit(f *os.File, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return f.Chmod(0o644)
	}
	keepOwner(f, info)
	return f.Chmod(info.Mode())
}

// syncFolder keeps the steps in order across a crash, on file systems that can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		folder.Close()
	}
}
