package remote

import (
	"cmp"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
)

// server is an SSH server on loopback that runs real shells, as the user who runs the tests.
type server struct {
	config       ssh.ServerConfig // without a callback, it takes the world's key
	hostKeys     []ssh.Signer
	rc           string // shell code that runs before each command
	path         string // a folder to put first on PATH
	noForwarding bool
	noSFTP       bool
	maxSessions  int32
	dropFirst    int32 // connections to cut off at once, as MaxStartups does

	addr                            string
	logins, accepted, sftpSessions  atomic.Int32
	starting, mostStarting, execced atomic.Int32
	frozen                          atomic.Bool // everything received is thrown away

	mu       sync.Mutex
	commands []string
	conns    []net.Conn
	children []*localSession
	stopped  bool
	working  sync.WaitGroup // commands and SFTP sessions
}

// world is a user's machine: a home with a key, and no agent.
type world struct {
	testing.TB
	home string
	key  ssh.Signer
}

func newWorld(t testing.TB) *world {
	w := &world{TB: t, home: t.TempDir()}
	t.Setenv("HOME", w.home)
	t.Setenv("SSH_AUTH_SOCK", "")
	w.key = w.writeKey(".ssh/id_ed25519", "")
	return w
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() (ed25519.PrivateKey, ssh.Signer) {
	_, private, _ := ed25519.GenerateKey(nil)
	return private, must(ssh.NewSignerFromKey(private))
}

func (w *world) write(name, content string) string {
	w.Helper()
	path := filepath.Join(w.home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		w.Fatal(err)
	}
	return path
}

func (w *world) writeKey(name, passphrase string) ssh.Signer {
	private, signer := newKey()
	block := must(ssh.MarshalPrivateKey(private, ""))
	if passphrase != "" {
		block = must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte(passphrase)))
	}
	w.write(name, string(pem.EncodeToMemory(block)))
	return signer
}

func (w *world) dialer() *Dialer {
	d := NewDialer()
	d.systemDir = filepath.Join(w.home, "etc")
	w.Cleanup(func() { d.Close() })
	return d
}

func (w *world) dial(t Target) *Conn {
	w.Helper()
	conn, err := w.dialer().Dial(w.Context(), t)
	if err != nil {
		w.Fatal(err)
	}
	return conn
}

func (w *world) run(conn *Conn, script string) string {
	w.Helper()
	output, err := conn.Run(w.Context(), Command{Script: script})
	if err != nil {
		w.Fatal(err)
	}
	return string(output)
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func acceptKey(want ssh.PublicKey) func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
	return func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !sameKey(key, want) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}
}

// listen serves each connection to a new port on loopback.
func listen(t testing.TB, serve func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func closedPort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func (w *world) serve(s *server) *server {
	if c := &s.config; c.PublicKeyCallback == nil && c.PasswordCallback == nil && c.KeyboardInteractiveCallback == nil {
		c.PublicKeyCallback = acceptKey(w.key.PublicKey())
	}
	if s.hostKeys == nil {
		_, key := newKey()
		s.hostKeys = []ssh.Signer{key}
	}
	for _, key := range s.hostKeys {
		s.config.AddHostKey(key)
	}
	s.addr = listen(w, s.handle)
	w.Cleanup(s.stop)
	return s
}

func targetAt(addr string) Target {
	host, port, _ := splitAddress(addr)
	return Target{Name: "node1", Host: host, Port: int(port), User: "tester", SkipHostKeyCheck: true}
}

func (s *server) target() Target { return targetAt(s.addr) }

func (s *server) cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

// stop leaves nothing running that could still write into the test's folder while that is removed.
func (s *server) stop() {
	s.cut()
	s.mu.Lock()
	s.stopped = true
	for _, child := range s.children {
		child.abort()
	}
	s.mu.Unlock()
	s.working.Wait()
}

type freezable struct {
	net.Conn
	frozen *atomic.Bool
}

func (f freezable) Read(p []byte) (int, error) {
	for {
		if n, err := f.Conn.Read(p); err != nil || !f.frozen.Load() {
			return n, err
		}
	}
}

func (s *server) handle(conn net.Conn) {
	if s.accepted.Add(1) <= s.dropFirst {
		return
	}
	s.mu.Lock()
	s.conns = append(s.conns, conn)
	s.mostStarting.Store(max(s.mostStarting.Load(), s.starting.Add(1)))
	s.mu.Unlock()
	config := s.config
	config.AuthLogCallback = func(_ ssh.ConnMetadata, _ string, err error) {
		if err == nil { // before the client hears of it
			s.starting.Add(-1)
			s.logins.Add(1)
		}
	}
	_, channels, requests, err := ssh.NewServerConn(freezable{conn, &s.frozen}, &config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	var sessions atomic.Int32
	for request := range channels {
		switch {
		case request.ChannelType() == "direct-tcpip":
			go s.forward(request)
		case sessions.Load() >= cmp.Or(s.maxSessions, 10):
			_ = request.Reject(ssh.ConnectionFailed, "open failed")
		default:
			sessions.Add(1)
			go s.session(request, func() { sessions.Add(-1) })
		}
	}
}

func (s *server) forward(request ssh.NewChannel) {
	var to struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	if s.noForwarding || ssh.Unmarshal(request.ExtraData(), &to) != nil {
		_ = request.Reject(ssh.Prohibited, "open failed")
		return
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		defer conn.Close()
		pump(conn, channel)
	}()
	pump(channel, conn)
	channel.Close()
}

func (s *server) session(request ssh.NewChannel, ended func()) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	finish := sync.OnceFunc(func() {
		ended()
		channel.Close()
	})
	defer finish()
	for r := range requests {
		var argument struct{ Text string }
		_ = ssh.Unmarshal(r.Payload, &argument)
		switch {
		case r.Type == "exec":
			_ = r.Reply(true, nil)
			s.exec(channel, argument.Text, finish)
		case r.Type == "subsystem" && !s.noSFTP:
			_ = r.Reply(true, nil)
			s.serveSFTP(channel, finish)
		default:
			_ = r.Reply(false, nil) // also to signals, like sshd for root
		}
	}
}

func (s *server) serveSFTP(channel ssh.Channel, finish func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return
	}
	s.sftpSessions.Add(1)
	s.working.Go(func() {
		defer finish()
		_, _ = channel.Write(must(exec.Command("/bin/sh", "-c", s.rc).Output()))
		_ = must(sftp.NewServer(channel)).Serve()
	})
}

func (s *server) exec(channel ssh.Channel, command string, finish func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return
	}
	s.execced.Add(1)
	s.commands = append(s.commands, command)
	cmd := exec.Command("/bin/sh", "-c", s.rc+"\n"+command)
	cmd.Env = []string{"PATH=" + strings.TrimPrefix(s.path+":/usr/bin:/bin", ":")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	child := must(startLocal(cmd))
	s.children = append(s.children, child)
	go func() {
		_, _ = io.Copy(child, channel)
		_ = child.CloseWrite()
	}()
	s.working.Go(func() {
		defer finish()
		var outputs sync.WaitGroup
		outputs.Go(func() { pump(channel, child) })
		outputs.Go(func() { pump(channel.Stderr(), child.Stderr()) })
		outputs.Wait()
		_ = channel.CloseWrite()
		if status, _ := child.wait(); status == statusSignalled {
			_, _ = channel.SendRequest("exit-signal", false, nil)
		} else {
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
		}
	})
}

// fakeSudo returns a folder with a sudo that speaks like the real one, changes
// no user, and adds each password that it reads to the file "tries" beside it.
func (w *world) fakeSudo(password string) string {
	return filepath.Dir(w.write("bin/sudo", fmt.Sprintf(`#!/bin/sh
want=%s
while :; do case $1 in -p) prompt=$2; shift;; -u) shift;; -n) never=1;; -*) ;; *) break;; esac; shift; done
[ -z "$want" ] || [ -z "$never" ] || { echo 'sudo: a password is required' >&2; exit 1; }
while [ "$got" != "$want" ]; do
	printf 'A lecture.\n%%s' "$prompt" >&2
	IFS= read -r got || exit 1
	printf '%%s\n' "$got" >>"${0%%/*}/tries"
done
SUDO=yes exec "$@"
`, Quote(password))))
}
