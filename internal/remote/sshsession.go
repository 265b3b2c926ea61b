package remote

import (
	"io"

	"golang.org/x/crypto/ssh"
)

// sshSession is a session channel.
type sshSession struct {
	ssh.Channel
	slot
	closed chan struct{}
	status int
	exited bool
}

func newSSHSession(p slot, channel ssh.Channel, requests <-chan *ssh.Request) *sshSession {
	s := &sshSession{Channel: channel, slot: p, closed: make(chan struct{})}
	go func() {
		defer close(s.closed)
		defer s.free()
		for request := range requests {
			var exit struct{ Status uint32 }
			switch {
			case request.Type == "exit-status" && ssh.Unmarshal(request.Payload, &exit) == nil:
				s.status, s.exited = int(exit.Status), true
			case request.Type == "exit-signal":
				s.status, s.exited = statusSignalled, true
			}
			_ = request.Reply(false, nil) // sshd's keep-alives want an answer, any answer
		}
	}()
	return s
}

func (s *sshSession) Stderr() io.Reader { return s.Channel.Stderr() }

func (s *sshSession) wait() (int, error) {
	<-s.closed
	if !s.exited || s.link.life.Err() != nil { // with the link, the end of the output may be lost
		return 0, s.link.withCause(io.EOF)
	}
	return s.status, nil
}

func (s *sshSession) disown() { s.stopWaiting() }

func (s *sshSession) abort() {
	s.disown() // sshd counts the session for as long as the program runs
	go func() {
		_, _ = s.SendRequest("signal", false, ssh.Marshal(struct{ Signal string }{"TERM"}))
		s.Close()
	}()
}
