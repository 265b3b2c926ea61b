// Package command runs inventory scripts and pipe lookups within limits.
package command

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
)

const timeout = 5 * time.Minute

// Output runs a program and returns what it prints. Its stderr is ours, since
// password managers prompt there.
func Output(name string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()

	out := &cappedBuffer{overflow: cancel}
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case out.full:
		return nil, fmt.Errorf("its output is %w", input.ErrTooLarge)
	case ctx.Err() != nil:
		return nil, fmt.Errorf("it did not finish within %v", timeout)
	case cmd.ProcessState == nil || !cmd.ProcessState.Success():
		return nil, err
	}
	// A daemon that the program left behind may still hold the pipe. That is no failure.
	return out.data.Bytes(), nil
}

type cappedBuffer struct {
	data     bytes.Buffer
	full     bool
	overflow func()
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > input.MaxSize {
		b.full = true
		b.overflow()
		return 0, input.ErrTooLarge
	}
	return b.data.Write(p)
}
