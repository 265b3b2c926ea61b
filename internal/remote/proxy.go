package remote

import (
	"os/exec"
	"time"
)

// proxyGrace is how long a ProxyCommand has to end by itself, and to say why.
const proxyGrace = 500 * time.Millisecond

// proxyProcess is a running ProxyCommand.
type proxyProcess struct {
	*localSession
	errorOutput  tail
	stderrClosed chan struct{} // closed at the end of its stderr
}

func startProxy(command string) (*proxyProcess, error) {
	session, err := startLocal(exec.Command("/bin/sh", "-c", proxyScript, "/bin/sh", command))
	if err != nil {
		return nil, err
	}
	p := &proxyProcess{localSession: session, stderrClosed: make(chan struct{})}
	go func() {
		defer close(p.stderrClosed)
		p.errorOutput.collect(session.Stderr())
	}()
	return p, nil
}

func (p *proxyProcess) stop() {
	_ = p.CloseWrite() // it may have ended
	time.AfterFunc(proxyGrace, p.abort)
}

// lastErrorOutput returns what the command wrote to stderr, giving one that is ending a moment to finish.
func (p *proxyProcess) lastErrorOutput() string {
	select {
	case <-p.stderrClosed:
	case <-time.After(2 * proxyGrace):
	}
	return oneLine(p.errorOutput.String())
}
