package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/sync/errgroup"
)

const (
	sftpPacket   = 32 << 10
	sftpInFlight = 64  // packets of one file: the 2 MiB of an SSH window
	sftpOpen     = 256 // files at once, well below the usual limit of descriptors
)

// errNoSFTP means that SFTP failed before any content was read, so the shell can take over.
var errNoSFTP = errors.New("SFTP is not usable")

// upload is where SFTP puts a batch. The shell makes the files, so they are private from the start.
type upload struct {
	paths   []string
	install string // the script that finishes the job
	undo    string // the script, for the login user, that drops it
}

func (c *Conn) writeBySFTP(ctx context.Context, b batch) error {
	prepare := c.stage
	if c.become.Method == "" {
		prepare = c.placeBeside
	}
	u, err := prepare(ctx, b)
	if err != nil {
		return err
	}
	if err = c.send(ctx, b.files, u.paths); err == nil {
		_, err = c.run(ctx, Command{Script: u.install}, c.become)
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_, _ = c.run(ctx, Command{Script: u.undo}, Become{}) // failing that, a later run clears up
	}
	return err
}

// placeBeside has a login with all the rights upload straight into the temporary files.
func (c *Conn) placeBeside(ctx context.Context, b batch) (upload, error) {
	_, err := c.run(ctx, Command{Script: b.script(b.create(), call("keep_temporaries"))}, Become{})
	return upload{paths: b.temporaries, install: b.script(b.commit()), undo: b.script()}, err
}

// stage has any other login upload into a private folder, from which root copies.
func (c *Conn) stage(ctx context.Context, b batch) (upload, error) {
	script := withArgs(stageScript, b.id, strconv.Itoa(len(b.files)))
	output, err := c.run(ctx, Command{Script: script}, Become{})
	if err != nil {
		return upload{}, err
	}
	b.stagingFolder = strings.TrimSpace(string(output))
	if b.stagingFolder == "" {
		return upload{}, errNoSFTP
	}
	copyStaged := call("copy_staged", append([]string{b.stagingFolder}, b.temporaries...)...)
	u := upload{
		install: b.script(b.create(), copyStaged, b.commit()),
		undo:    withArgs(filesScript, b.stagingFolder),
	}
	for i := range b.files {
		u.paths = append(u.paths, fmt.Sprintf("%s/%d", b.stagingFolder, i))
	}
	return u, nil
}

// send fills the files at the paths, all at once.
func (c *Conn) send(ctx context.Context, files []File, paths []string) error {
	var begun atomic.Bool
	client, s, err := c.openSFTP(ctx)
	if err == nil {
		_, err = await(ctx, func() (struct{}, error) {
			var group errgroup.Group
			group.SetLimit(sftpOpen)
			for i, file := range files {
				group.Go(func() error { return sendFile(client, paths[i], file.Content, &begun) })
			}
			return struct{}{}, group.Wait()
		}, nil)
		err = c.closeSFTP(ctx, s, err)
	}
	switch {
	case err == nil || errors.Is(err, ErrUnreachable):
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !begun.Load():
		return errNoSFTP
	}
	if status, ok := errors.AsType[*sftp.StatusError](err); ok && status.FxCode() == sftp.ErrSSHFxFailure {
		return fmt.Errorf("%w; check for free space with df, also in /var/tmp", err)
	}
	return err
}

// openSFTP fails where there is no subsystem, and where an rc file prints into it.
func (c *Conn) openSFTP(ctx context.Context) (*sftp.Client, session, error) {
	s, err := c.transport.subsystem(ctx, "sftp")
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	client, err := await(ctx, func() (*sftp.Client, error) {
		return sftp.NewClientPipe(s, sftpInput{s}, sftp.UseConcurrentWrites(true))
	}, nil)
	if err != nil {
		s.abort()
	}
	return client, s, err
}

// closeSFTP lets the server end in the background, and finds out whether err came from a lost connection.
func (c *Conn) closeSFTP(ctx context.Context, s session, err error) error {
	if err == nil {
		_ = s.CloseWrite() // every write has been acknowledged
		return nil
	}
	s.abort()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if _, lost := await(ctx, s.wait, nil); lost != nil && c.life.Err() != nil {
		return context.Cause(c.life)
	}
	return err
}

// sftpInput keeps the SFTP client from closing the session, which is done here.
type sftpInput struct{ io.Writer }

func (sftpInput) Close() error { return nil }

func sendFile(client *sftp.Client, path string, content io.Reader, begun *atomic.Bool) error {
	file, err := client.OpenFile(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	begun.Store(true)
	// Most files fit one packet, and need none of the workers that keep a large one moving.
	source := &watchedReader{r: content}
	start, err := io.ReadAll(io.LimitReader(source, sftpPacket))
	if err == nil && len(start) < sftpPacket {
		_, err = file.Write(start)
	} else if err == nil {
		_, err = file.ReadFromWithConcurrency(io.MultiReader(bytes.NewReader(start), source), sftpInFlight)
	}
	if err != nil {
		return err
	}
	// The library takes io.ErrUnexpectedEOF, as from a download that broke off, for the end.
	return errors.Join(source.err, file.Close())
}
