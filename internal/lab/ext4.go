package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// disk holds what a host has written.
func (m machine) disk() string { return filepath.Join(m.Dir, "disk") }

func (m machine) ext4Image() string { return filepath.Join(m.Dir, "disk.ext4") }

func (m machine) createExt4(ctx context.Context) error {
	mke2fs := exec.CommandContext(ctx, "mke2fs", "-q", "-t", "ext4", "-m", "0", "-E", "lazy_journal_init=1", m.ext4Image(), "4G")
	if _, err := sys.Output(mke2fs); err != nil {
		return fmt.Errorf("mke2fs: %w", err)
	}
	return m.mountExt4(ctx)
}

// mountExt4 takes a new loop device each time, since the other hosts' mount namespaces may still hold the last one.
func (m machine) mountExt4(ctx context.Context) error {
	device, err := sys.Output(exec.CommandContext(ctx, "losetup", "--find", "--show", m.ext4Image()))
	if err != nil {
		return fmt.Errorf("losetup: %w", err)
	}
	err = unix.Mount(device, m.disk(), "ext4", unix.MS_NOATIME, "discard,noinit_itable")
	// A device that is in use goes with its last mount.
	_, detachErr := sys.Output(exec.CommandContext(context.WithoutCancel(ctx), "losetup", "--detach", device))
	return errors.Join(err, detachErr)
}

// loseUnsyncedWrites stops the file system without writing its cache or its journal, as the kernel's own crash tests do.
func (h *Host) loseUnsyncedWrites(ctx context.Context) error {
	const shutdown, noLogFlush = 0x8004587d, 2 // EXT4_IOC_SHUTDOWN, EXT4_GOING_FLAGS_NOLOGFLUSH
	disk, err := os.Open(h.machine.disk())
	if err != nil {
		return err
	}
	err = unix.IoctlSetPointerInt(int(disk.Fd()), shutdown, noLogFlush)
	if err := errors.Join(err, cutOffDevice(disk), disk.Close(), unmount(h.Root), unmount(h.machine.disk())); err != nil {
		return err
	}
	if err := h.machine.checkExt4(ctx); err != nil {
		return err
	}
	if err := h.machine.mountExt4(ctx); err != nil {
		return err
	}
	return h.mountRootOnExt4()
}

// mountRootOnExt4 frees some spare blocks for the mount, and takes them again, so that a full disk stays full.
// An overlay that cannot create its work folder is read-only, even once the disk has room again.
func (h *Host) mountRootOnExt4() error {
	spare, err := os.Create(filepath.Join(h.machine.disk(), "spare"))
	if err != nil {
		return err
	}
	defer spare.Close()
	if err := errors.Join(spare.Sync(), h.mountRoot()); err != nil {
		return err
	}
	if err := unix.Fallocate(int(spare.Fd()), 0, 0, 1<<20); err != nil && !errors.Is(err, unix.ENOSPC) {
		return err
	}
	return spare.Sync()
}

// cutOffDevice shrinks a file system's loop device to one sector. Another mount namespace may hold it for a while yet,
// and it would then write old blocks into the image.
func cutOffDevice(disk *os.File) error {
	var stat unix.Stat_t
	if err := unix.Fstat(int(disk.Fd()), &stat); err != nil {
		return err
	}
	loop, err := os.Open(fmt.Sprint("/dev/loop", unix.Minor(stat.Dev)))
	if err != nil {
		return err
	}
	status, err := unix.IoctlLoopGetStatus64(int(loop.Fd()))
	if err == nil {
		status.Sizelimit = 512
		err = unix.IoctlLoopSetStatus64(int(loop.Fd()), status)
	}
	return errors.Join(err, loop.Close())
}

// checkExt4 does what a boot does.
func (m machine) checkExt4(ctx context.Context) error {
	const corrected = 1
	e2fsck := exec.CommandContext(ctx, "e2fsck", "-f", "-y", m.ext4Image())
	if _, err := sys.Output(e2fsck); err != nil && e2fsck.ProcessState.ExitCode() != corrected {
		return fmt.Errorf("e2fsck: %w", err)
	}
	return nil
}

func syncFileSystem(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(unix.Syncfs(int(f.Fd())), f.Close())
}
