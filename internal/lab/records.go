package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const removeTimeout = time.Minute

// records lists what a lab owns. Closing a lab and cleaning up after a crash
// are the same thing: remove whatever is listed here and exists.
type records struct {
	Dir, Home string
	Machines  []machine
}

func (r records) write(recordsPath string) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(recordsPath+".new", data, 0o644); err != nil {
		return err
	}
	return os.Rename(recordsPath+".new", recordsPath)
}

func readRecords(recordsPath string) (r records, err error) {
	data, err := os.ReadFile(recordsPath)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("%s: %w", recordsPath, err)
	}
	return r, nil
}

// removeRecorded needs the lock. If it fails, the records stay for the next try.
func (n Name) removeRecorded() error {
	r, err := readRecords(n.recordsPath())
	if err != nil {
		return ignoreMissing(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), removeTimeout)
	defer cancel()
	var group errgroup.Group
	for _, m := range r.Machines {
		group.Go(func() error { return m.remove(ctx) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := errors.Join(n.controller().remove(), os.RemoveAll(r.Dir)); err != nil {
		return err
	}
	return os.Remove(n.recordsPath())
}

// unmount does nothing if nothing is mounted at path.
func unmount(path string) error {
	err := unix.Unmount(path, unix.MNT_DETACH)
	if err == nil || errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT) {
		return nil
	}
	return fmt.Errorf("unmount %s: %w", path, err)
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
