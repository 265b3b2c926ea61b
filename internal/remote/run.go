package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"
)

// Command is a POSIX shell script. It runs as the become user, with
// the system's sbin folders on its PATH, umask 022 and LC_ALL=C.
type Command struct {
	Script string
	Stdin  io.Reader // the only place for secrets; if the script leaves some unread, one more Read may follow Run
	Stdout io.Writer // nil makes Run return the output
}

// Run runs the script, in three round trips, or four if sudo wants a password. If the script
// fails, Run returns its output so far and an *ExitError. When ctx ends, or Stdin or Stdout
// fails, the script and its children are sent SIGTERM, and Run returns within a second.
func (c *Conn) Run(ctx context.Context, cmd Command) ([]byte, error) {
	output, err := c.run(ctx, cmd, c.become)
	return output, onHost(c.name, err)
}

func (c *Conn) run(ctx context.Context, cmd Command, become Become) ([]byte, error) {
	ctx, cancel := within(ctx, c.life)
	defer cancel()
	sh, err := c.launch(ctx, cmd.Script, become, shortLived)
	if err != nil {
		return nil, err
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		if err := sh.feed(cmd.Stdin); err != nil {
			fail(err)
		}
	}()
	var output bytes.Buffer
	stdout := &detachableWriter{w: cmd.Stdout}
	if cmd.Stdout == nil {
		stdout.w = &output
	}
	_, err = await(ctx, func() (struct{}, error) {
		if _, err := io.Copy(stdout, sh.stdout); err != nil {
			fail(fmt.Errorf("storing the output: %w", err))
			return struct{}{}, context.Cause(ctx)
		}
		return struct{}{}, sh.result()
	}, nil)
	stdout.detach()
	if err != nil && ctx.Err() != nil {
		c.terminate(sh, become)
	}
	return output.Bytes(), err
}

// feed sends stdin, and closes it only if all of it could be read. A script need not read it all.
func (sh *shell) feed(stdin io.Reader) error {
	if stdin != nil {
		source := &watchedReader{r: stdin}
		if _, _ = io.Copy(sh, source); source.err != nil {
			return fmt.Errorf("reading the input: %w", source.err)
		}
	}
	_ = sh.CloseWrite() // the script may have ended
	return nil
}

// watchedReader tells a failed read from a failed write after a copy.
type watchedReader struct {
	r   io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	if err != io.EOF {
		w.err = err
	}
	return n, err
}

// detachableWriter keeps a cancelled copy from writing to the caller's writer afterwards.
type detachableWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (v *detachableWriter) Write(p []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.w.Write(p)
}

func (v *detachableWriter) detach() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.w = io.Discard
}
