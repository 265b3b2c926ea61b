package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
)

func (d *Dialer) localConn(t Target) *Conn {
	life, end := context.WithCancelCause(d.life)
	login := d.self.name
	if os.Geteuid() == 0 {
		login = rootUser
	}
	conn := &Conn{
		name:      t.Name,
		become:    t.Become.from(login),
		timeout:   cmp.Or(t.Timeout, DefaultTimeout),
		transport: localTransport{life},
		life:      life,
		close:     func() { end(errClosed) },
	}
	conn.noSFTP.Store(true)
	return conn
}

// localTransport reaches this machine.
type localTransport struct{ life context.Context }

func (t localTransport) exec(ctx context.Context, command string, _ lifespan) (session, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as over SSH: no terminal, and no Ctrl-C
	s, err := startLocal(cmd)
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(t.life, func() { _ = s.CloseWrite() })
	go func() {
		<-s.exited
		stop()
	}()
	return s, nil
}

func (localTransport) subsystem(context.Context, string) (session, error) {
	return nil, errors.ErrUnsupported
}

func (localTransport) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // the caller names the address
	}
	return conn, err
}

// localSession is a child process.
type localSession struct {
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr outputPipe
	exited         chan struct{}
}

func startLocal(cmd *exec.Cmd) (*localSession, error) {
	// These are not cmd's own pipes, which Wait would close with output still unread.
	stdout, stdoutEnd, stdoutErr := os.Pipe()
	stderr, stderrEnd, stderrErr := os.Pipe()
	defer stdoutEnd.Close()
	defer stderrEnd.Close()
	cmd.Stdout, cmd.Stderr = stdoutEnd, stderrEnd
	stdin, stdinErr := cmd.StdinPipe()
	err := errors.Join(stdoutErr, stderrErr, stdinErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
		return nil, err
	}
	s := &localSession{cmd, stdin, outputPipe{stdout}, outputPipe{stderr}, make(chan struct{})}
	go func() {
		defer close(s.exited)
		_ = cmd.Wait() // ProcessState has it all
	}()
	return s, nil
}

func (s *localSession) Read(p []byte) (int, error)  { return s.stdout.Read(p) }
func (s *localSession) Write(p []byte) (int, error) { return s.stdin.Write(p) }
func (s *localSession) Stderr() io.Reader           { return s.stderr }
func (s *localSession) CloseWrite() error           { return s.stdin.Close() }

func (*localSession) disown() {}

func (s *localSession) wait() (int, error) {
	<-s.exited
	return s.cmd.ProcessState.ExitCode(), nil
}

func (s *localSession) abort() {
	select {
	case <-s.exited:
	default:
		pid := s.cmd.Process.Pid
		if s.cmd.SysProcAttr != nil { // it leads its own group
			pid = -pid
		}
		_ = syscall.Kill(pid, syscall.SIGTERM)
	}
	s.stdin.Close()
	s.stdout.file.Close()
}

// outputPipe closes itself at its end.
type outputPipe struct{ file *os.File }

func (p outputPipe) Read(b []byte) (int, error) {
	n, err := p.file.Read(b)
	if err != nil {
		p.file.Close()
		err = io.EOF
	}
	return n, err
}
