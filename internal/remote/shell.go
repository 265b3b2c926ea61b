package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A script starts in three steps. The command line starts a small loader, which says "ready" on
// both outputs: whatever came before is noise from rc files or sudo, and a password is no longer
// wanted. Only then is the script sent, on stdin. The loader reads exactly that many bytes, so
// the rest of stdin is the script's own, and runs them only if the last of them have arrived.
const readyMark, endMark = "etcdspray-ready", "etcdspray-end" // as in loader.sh

// startTimeoutFactor is how many login timeouts the shell may take to start.
// sudo alone can spend 10 s on a host name that does not resolve.
const startTimeoutFactor = 3

// shell is a script on its way through a session.
type shell struct {
	session
	host    string
	pid     int
	stdout  *bufio.Reader
	noise   tail // stdout before the mark
	stderr  tail
	prompts chan struct{}
	drained chan struct{} // closed at the end of stderr
}

// launch returns once the script is under way. Its stdin is still open.
func (c *Conn) launch(ctx context.Context, script string, become Become, span lifespan) (*shell, error) {
	if strings.Contains(script, "\x00") {
		return nil, errors.New("a script cannot hold a NUL byte")
	}
	if refused := c.wrongPassword.Load(); refused != nil && become.Method != "" {
		return nil, *refused
	}
	script += "\n\n#" + endMark
	command := become.wrap("/bin/sh", "-c", loader, "/bin/sh", strconv.Itoa(len(script)))
	s, err := c.transport.exec(ctx, command, span)
	if err != nil {
		return nil, err
	}
	sh := &shell{session: s, host: c.name, stdout: bufio.NewReader(s), prompts: make(chan struct{}, 2), drained: make(chan struct{})}
	go sh.readStderr(become.prompt())
	if err := c.awaitReady(ctx, sh, become); err != nil {
		sh.abort()
		return nil, err
	}
	// If the write fails, the exit status says why.
	if _, err := await(ctx, func() (int, error) { return io.WriteString(sh, script) }, nil); err != nil && ctx.Err() != nil {
		c.terminate(sh, become) // the script may have arrived all the same
		return nil, context.Cause(ctx)
	}
	return sh, nil
}

// awaitReady waits for the loader, and gives the password if, and only if, it is asked for.
func (c *Conn) awaitReady(ctx context.Context, sh *shell, become Become) error {
	ready := make(chan error, 1)
	go func() { ready <- sh.skipNoise(become) }()
	deadline := time.NewTimer(startTimeoutFactor * c.timeout)
	defer deadline.Stop()
	for answered := false; ; answered = true {
		select {
		case err := <-ready:
			if answered && errors.Is(err, ErrBecome) && strings.Contains(err.Error(), "Authentication failure") {
				return c.rejectPassword(become)
			}
			return err
		case <-sh.prompts:
			if become.Password == "" {
				return become.errorf("a password is needed; %s", passwordAdvice)
			}
			if answered {
				return c.rejectPassword(become)
			}
			_, _ = io.WriteString(sh, become.Password+"\n") // if this fails, so does the wait
		case <-deadline.C:
			return sh.timeoutError(become, startTimeoutFactor*c.timeout)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *Conn) rejectPassword(become Become) error {
	err := become.errorf("the password is wrong; %s", passwordAdvice)
	c.wrongPassword.Store(&err)
	return err
}

// skipNoise reads stdout up to the mark, or explains why the mark never came.
func (sh *shell) skipNoise(become Become) error {
	for {
		line, err := sh.stdout.ReadSlice('\n')
		if n, _ := fmt.Sscanf(string(line), readyMark+" %d\n", &sh.pid); n == 1 {
			return nil
		}
		sh.noise.add(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	status, err := sh.wait()
	if err != nil {
		return err
	}
	<-sh.drained
	if become.Method != "" {
		return become.refusal(status, sh.startupOutput())
	}
	return fmt.Errorf("the login did not start /bin/sh (exit status %d) and printed %q; check ansible_user and that user's shell",
		status, sh.startupOutput())
}

func (sh *shell) timeoutError(become Become, waited time.Duration) error {
	if become.Method != "" {
		return become.errorf("it did not start a shell within %v and printed %q; check that it asks only for a password, or raise -T",
			waited, sh.startupOutput())
	}
	return fmt.Errorf("the login did not start /bin/sh within %v and printed %q; check the user's rc files, or raise -T",
		waited, sh.startupOutput())
}

// startupOutput returns the output of a start that failed, without our own words where sudo repeats them.
func (sh *shell) startupOutput() string {
	ours := regexp.MustCompile(` -c .?echo; echo ` + readyMark + `.*esac(\S* /bin/sh \d+)?|` + regexp.QuoteMeta(sudoPrompt))
	return oneLine(ours.ReplaceAllString(sh.noise.String()+" "+sh.stderr.String(), ""))
}

// readStderr reports password prompts until the mark, and after it keeps what the script says.
func (sh *shell) readStderr(prompt string) {
	defer close(sh.drained)
	stderr := bufio.NewReaderSize(sh.Stderr(), 512)
	for !sh.stderr.endsWith(readyMark + "\n") {
		b, err := stderr.ReadByte()
		if err != nil {
			return
		}
		sh.stderr.add([]byte{b})
		if prompt != "" && sh.stderr.endsWith(prompt) {
			select {
			case sh.prompts <- struct{}{}:
			default:
			}
		}
	}
	sh.stderr.reset()
	sh.stderr.collect(stderr)
}

// result waits for the end of the script.
func (sh *shell) result() error {
	status, err := sh.wait()
	if err != nil || status == 0 {
		return err
	}
	<-sh.drained
	return &ExitError{Host: sh.host, Status: status, Stderr: strings.TrimSpace(sh.stderr.String())}
}

// terminate ends a script and its children, and only then closes its stdin, so that it cannot take
// half an input for the whole. It takes a second session, as sshd passes no signal to root's.
// The caller is kept waiting only briefly, for the host may be gone.
func (c *Conn) terminate(sh *shell, become Become) {
	sh.disown()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer sh.abort()
		ctx, cancel := context.WithTimeout(c.life, DefaultTimeout)
		defer cancel()
		select {
		case <-sh.drained: // it has ended, and its number may be another's
			return
		default:
		}
		if killer, err := c.launch(ctx, withArgs(terminateScript, strconv.Itoa(sh.pid)), become, shortLived); err == nil {
			defer killer.abort()
			_, _ = await(ctx, killer.wait, nil) // there is nothing more to try
		}
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
}
