package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

func TestUnreachable(t *testing.T) {
	w := newWorld(t)
	silent := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	jump := w.serve(&server{}).target()
	for addr, want := range map[string]string{closedPort(): "connection refused", silent: "no answer within 200ms"} {
		for _, via := range []*Target{nil, &jump} {
			target := targetAt(addr)
			target.Timeout, target.Jump = 200*time.Millisecond, via
			_, err := w.dialer().Dial(t.Context(), target)
			if wantError(t, err, "node1", addr, want, "ansible_host"); !errors.Is(err, ErrUnreachable) {
				t.Errorf("got %v", err)
			}
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	_, err := w.dialer().Dial(ctx, targetAt(listen(t, func(conn net.Conn) {
		cancel()
		_, _ = io.Copy(io.Discard, conn)
	})))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestMaxStartups(t *testing.T) {
	w := newWorld(t)
	s := w.serve(&server{dropFirst: 3})
	if err := dialMany(t.Context(), w.dialer(), s.target(), 40); err != nil || s.mostStarting.Load() > maxStartups {
		t.Errorf("got %v with %d logins at once", err, s.mostStarting.Load())
	}
}

func TestNoAlgorithmInCommon(t *testing.T) {
	w := newWorld(t)
	target := w.serve(&server{config: ssh.ServerConfig{Config: ssh.Config{Ciphers: []string{"aes128-cbc"}}}}).target()
	_, err := w.dialer().Dial(t.Context(), target)
	wantError(t, err, "it offers aes128-cbc", "Ciphers")
	target.Args = []string{"-o", "Ciphers=+aes128-cbc"}
	w.dial(target)
}

func TestJumpHostIsShared(t *testing.T) {
	w := newWorld(t)
	bastion := w.serve(&server{config: ssh.ServerConfig{PublicKeyCallback: acceptKey(w.writeKey("bastion", "").PublicKey())}})
	jump := bastion.target()
	target := w.serve(&server{}).target()
	target.Jump = &jump

	err := dialMany(t.Context(), w.dialer(), target, 10)
	if wantError(t, err, "node1: jump host 127.0.0.1: login as"); bastion.accepted.Load() != 1 {
		t.Errorf("the refused login was made %d times", bastion.accepted.Load())
	}

	jump.KeyFile = "~/bastion"
	d := w.dialer()
	if err := dialMany(t.Context(), d, target, 30); err != nil || bastion.logins.Load() != 1 {
		t.Fatalf("got %v after %d logins", err, bastion.logins.Load())
	}

	conn := must(d.Dial(t.Context(), target))
	p := must(conn.Start(t.Context(), "cat"))
	bastion.cut()
	<-p.Done()
	<-d.jumps[must(d.resolve(t.Context(), jump, 1)).path()].link.life.Done()
	if got := w.run(must(d.Dial(t.Context(), target)), "echo again"); got != "again\n" {
		t.Errorf("got %q", got)
	}
}

func TestProxyJumpChain(t *testing.T) {
	w := newWorld(t)
	first, second := w.serve(&server{}), w.serve(&server{})
	target := w.serve(&server{}).target()
	target.ExtraArgs = []string{"-J", "ssh://a@" + first.addr + ",b@" + second.addr}
	w.run(w.dial(target), "true")
	if first.logins.Load() != 1 || second.logins.Load() != 1 {
		t.Errorf("got %d and %d logins", first.logins.Load(), second.logins.Load())
	}

	w.write(".ssh/known_hosts", knownHostsLine("["+target.Host+"]:"+first.addr[len(target.Host)+1:], w.key.PublicKey()))
	_, err := w.dialer().Dial(t.Context(), target)
	wantError(t, err, "jump host", "has changed")

	target.ExtraArgs = []string{"-J", w.serve(&server{noForwarding: true}).addr}
	_, err = w.dialer().Dial(t.Context(), target)
	wantError(t, err, "AllowTcpForwarding")
}

func TestProxyCommand(t *testing.T) {
	w := newWorld(t)
	target := w.serve(&server{}).target()
	proxy := w.write("proxy", "#!/bin/bash\nexec 3<>/dev/tcp/$1/$2 4<&0; cat <&3 & cat <&4 >&3; kill $!")
	for _, option := range []string{"ProxyCommand=" + proxy + " %h %p", `ProxyCommand="` + proxy + ` %h %p"`} {
		target.Args = []string{"-o", option}
		if got := w.run(w.dial(target), "echo through"); got != "through\n" {
			t.Errorf("got %q", got)
		}
	}

	target.Args = []string{"-o", "ProxyCommand=echo no route for %r >&2"}
	_, err := w.dialer().Dial(t.Context(), target)
	wantError(t, err, "ProxyCommand", "no route for tester")

	target.User = "a;b"
	_, err = w.dialer().Dial(t.Context(), target)
	wantError(t, err, "cannot be put into a shell command")
}

// BenchmarkIdleConnection counts both ends of a connection, since the server is in this process.
func BenchmarkIdleConnection(b *testing.B) {
	w := newWorld(b)
	d, target := w.dialer(), w.serve(&server{}).target()
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapInuse + stats.StackInuse)
	}
	before := inUse()
	for b.Loop() {
		must(d.Dial(b.Context(), target))
	}
	b.ReportMetric((inUse()-before)/float64(b.N)/1024, "KiB/conn")
}
