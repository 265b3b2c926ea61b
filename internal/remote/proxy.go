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
	said  tail
	heard chan struct{} // closed at the end of its stderr
}

func startProxy(command string) (*proxyProcess, error) {
	session, err := startLocal(exec.Command("/bin/sh", "-c", proxyScript, "/bin/sh", command))
	if err != nil {
		return nil, err
	}
	p := &proxyProcess{localSession: session, heard: make(chan struct{})}
	go func() {
		defer close(p.heard)
		p.said.collect(session.Stderr())
	}()
	return p, nil
}

func (p *proxyProcess) stop() {
	_ = p.CloseWrite() // it may have ended
	time.AfterFunc(proxyGrace, p.abort)
}

// complaint returns what the command wrote to stderr, giving one that is ending a moment to finish.
func (p *proxyProcess) complaint() string {
	select {
	case <-p.heard:
	case <-time.After(2 * proxyGrace):
	}
	return oneLine(p.said.String())
}
