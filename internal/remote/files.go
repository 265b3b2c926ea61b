package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// File is a file to write on the host.
type File struct {
	Path         string // absolute
	Mode         fs.FileMode
	Owner, Group string // empty means those of the become user, which is root
	Content      io.Reader
}

// WriteFiles writes each file beside its place under a hidden name and, once all have arrived,
// syncs and renames them. Missing folders are made 0755. The number of round trips does not
// depend on the number of files. A path must not be written by two calls at once.
func (c *Conn) WriteFiles(ctx context.Context, files ...File) error {
	if len(files) == 0 {
		return nil
	}
	ctx, cancel := within(ctx, c.life)
	defer cancel()
	b, err := newBatch(files)
	if err == nil {
		err = c.write(ctx, b)
	}
	if exit, ok := errors.AsType[*ExitError](err); ok {
		exit.Stderr = fmt.Sprintf("writing %v: %s", b, exit.Stderr)
	} else if err != nil {
		err = fmt.Errorf("writing %v: %w", b, err)
	}
	return onHost(c.name, err)
}

func (c *Conn) write(ctx context.Context, b batch) error {
	// A become user other than root could not read what the login user has staged.
	if !c.noSFTP.Load() && (c.become.Method == "" || c.become.User == rootUser) {
		err := c.writeBySFTP(ctx, b)
		if !errors.Is(err, errNoSFTP) {
			return err
		}
		c.noSFTP.Store(true)
	}
	return c.writeByShell(ctx, b)
}

// writeByShell streams the files through one script's stdin.
func (c *Conn) writeByShell(ctx context.Context, b batch) error {
	script := b.script(b.create(), call("receive", b.temporaries...), b.commit())
	_, err := c.run(ctx, Command{Script: script, Stdin: &chunks{files: b.files}}, c.become)
	return err
}

// chunks frames files for receive in files.sh: each chunk follows a line with its size, and size 0 ends a file.
type chunks struct {
	files        []File
	header, body bytes.Buffer
}

func (c *chunks) Read(p []byte) (int, error) {
	const chunkSize = 1<<20 - 4<<10 // with the buffer's slack, one MiB
	if c.header.Len()+c.body.Len() == 0 {
		if len(c.files) == 0 {
			return 0, io.EOF
		}
		size, err := c.body.ReadFrom(io.LimitReader(c.files[0].Content, chunkSize))
		if err != nil {
			return 0, err
		}
		if size == 0 {
			c.files = c.files[1:]
		}
		fmt.Fprintln(&c.header, size)
	}
	if c.header.Len() > 0 {
		return c.header.Read(p)
	}
	return c.body.Read(p)
}
