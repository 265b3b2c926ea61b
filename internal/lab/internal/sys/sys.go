// Package sys holds the few operating system helpers that the lab's packages share.
package sys

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	pollInterval = 25 * time.Millisecond
	errorLines   = 30
)

// Output runs cmd and returns its standard output without trailing newlines.
// An error quotes the last lines it printed. Cancelling kills its children too.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// A child left in the background may hold the pipes open for ever.
	cmd.WaitDelay = time.Second

	err := cmd.Run()
	out := strings.TrimRight(stdout.String(), "\n")
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return out, fmt.Errorf("%w%s%s", err, Tail(out), Tail(stderr.String()))
	}
	return out, nil
}

// Tail returns the last lines of text, each on a new indented line.
func Tail(text string) string {
	text = strings.TrimSpace(text)
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return "\n  " + strings.Join(lines[max(0, len(lines)-errorLines):], "\n  ")
}

// Poll calls try until it reports done, fails, or ctx ends.
func Poll(ctx context.Context, try func() (done bool, err error)) error {
	for {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// Lock takes an exclusive lock, which lasts until the file is closed or the
// process ends. If it has to wait, it first calls waiting with the holder's name.
func Lock(ctx context.Context, path string, waiting func(holder string)) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	announced := false
	err = Poll(ctx, func() (bool, error) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return true, err
		}
		if holder, _ := os.ReadFile(path); !announced && len(holder) > 0 {
			announced = true
			waiting(string(holder))
		}
		return false, nil
	})
	if err == nil {
		err = file.Truncate(0)
	}
	if err == nil {
		_, err = file.WriteString(Self())
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Self names this process as the holder of a lock.
func Self() string { return fmt.Sprintf("%s (pid %d)", filepath.Base(os.Args[0]), os.Getpid()) }

// WriteFile writes a file with exactly this mode, and makes the folders above it.
func WriteFile(path, content string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
