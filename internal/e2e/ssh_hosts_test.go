//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/lab"
	"github.com/etcdspray/etcdspray/internal/remote"
)

// sshUpload writes a large and a private file into a new folder, and checks all that it left.
func sshUpload(p sshProject, host *lab.Host, conn *remote.Conn, size int64) {
	p.Helper()
	sum := sha256.New()
	start := time.Now()
	p.check(conn.WriteFiles(p.Context(),
		remote.File{Path: "/srv/new/big", Mode: 0o755, Content: io.TeeReader(io.LimitReader(rand.NewChaCha8([32]byte{}), size), sum)},
		remote.File{Path: "/srv/new/key", Mode: 0o640, Owner: "daemon", Group: "adm", Content: strings.NewReader("key")},
	))
	p.Logf("%d MiB in %v", size>>20, time.Since(start))
	p.want(p.on(host, `cd /srv/new; stat -c '%n %a %U %G' . $(ls -A); sha256sum <big; cat key
find /tmp /var/tmp -name '.etcdspray*'; rm -r /srv/new`),
		fmt.Sprintf(". 755 root root\nbig 755 root root\nkey 640 daemon adm\n%x  -\nkey", sum.Sum(nil)))
}

func sshFiles(p sshProject) {
	host := p.lab.Hosts[1]
	p.sshd(host, 2205, "Subsystem sftp internal-sftp -l INFO")
	p.sshd(host, 2206)
	for _, variables := range []string{
		"ansible_user=root ansible_port=2205",
		"ansible_user=deploy ansible_port=2205",
		"ansible_user=deploy ansible_port=2206",
	} {
		sshUpload(p, host, p.dial(p.load(sshNode(host, variables))), 100<<20)
	}
	p.want(p.on(host, "journalctl --sync; journalctl | grep -c 'close.* written 104857600'"), "2")

	p.on(host, "mkdir /srv/small; mount -t tmpfs -o size=1m none /srv/small; echo old >/srv/small/file")
	for variables, cause := range map[string]string{
		"ansible_user=root ansible_port=2205":   "free space",
		"ansible_user=deploy ansible_port=2206": "No space",
	} {
		big := remote.File{Path: "/srv/small/file", Content: strings.NewReader(strings.Repeat("x", 4<<20))}
		p.wantError(p.dial(p.load(sshNode(host, variables))).WriteFiles(p.Context(), big), "/srv/small/file", cause)
		p.want(p.on(host, "ls -A /srv/small; cat /srv/small/file"), "file\nold")
	}
}

// sshGreeting connects from the host to its own sshd, which greets first.
func sshGreeting(p sshProject, conn *remote.Conn) net.Conn {
	p.Helper()
	stream, err := conn.DialContext(p.Context(), "tcp", "[::1]:22")
	p.check(err)
	line, err := bufio.NewReader(stream).ReadString('-')
	p.check(err)
	p.want(line, "SSH-")
	_, err = conn.DialContext(p.Context(), "tcp", "127.0.0.1:9")
	if !errors.Is(err, syscall.ECONNREFUSED) {
		p.Errorf("closed port: got %v", err)
	}
	return stream
}

func sshEventually(p sshProject, host *lab.Host, condition string) {
	p.Helper()
	p.on(host, "for i in $(seq 100); do "+condition+" && exit; sleep 0.1; done; ps axf; false")
}

func sshHardened(p sshProject) {
	host := p.lab.Hosts[1]
	p.addUser(host, "guarded", "guarded ALL=(ALL) ALL\nDefaults:guarded umask=0077, use_pty")
	p.on(host, `printf 'umask 077\necho Authorised use only\nprintf motd\necho warning >&2\n' >/home/guarded/.bashrc
for dir in /tmp /var/tmp; do mount -t tmpfs -o noexec,nosuid none $dir; done`)
	p.sshd(host, 2207, "AllowTcpForwarding no", "MaxSessions 2", "Banner /etc/issue", "Subsystem sftp /usr/lib/openssh/sftp-server")
	conn := p.dial(p.load(sshNode(host, "ansible_port=2207 ansible_user=guarded ansible_become_pass={{secret}}")))

	lock, err := conn.Start(p.Context(), "exec flock /run/test.lock cat")
	p.check(err)
	stream := sshGreeting(p, conn)
	sshUpload(p, host, conn, 1<<20)
	var group errgroup.Group
	for range 12 {
		group.Go(func() error {
			output, err := conn.Run(p.Context(), remote.Command{Script: "umask"})
			p.want(string(output), "0022\n")
			return err
		})
	}
	p.check(group.Wait())
	p.check(stream.Close())
	sshEventually(p, host, "! pgrep -u guarded -x cat")

	p.on(host, "! flock -n /run/test.lock true")
	p.check(conn.Close())
	<-lock.Done()
	p.on(host, "flock -w 10 /run/test.lock true")
}

func sshCancel(p sshProject) {
	host := p.lab.Hosts[1]
	for _, user := range []string{"root", "deploy"} {
		conn := p.dial(p.load(sshNode(host, "ansible_user="+user)))
		ctx, cancel := context.WithCancel(p.Context())
		result := make(chan error)
		go func() {
			_, err := conn.Run(ctx, remote.Command{Script: "sleep 600; :"})
			result <- err
		}()
		sshEventually(p, host, "pgrep -fx 'sleep 600'")
		cancel()
		if err := <-result; !errors.Is(err, context.Canceled) {
			p.Errorf("got %v", err)
		}
		sshEventually(p, host, "! pgrep -fx 'sleep 600'")
	}
}

func sshBastion(p sshProject) {
	bastion, node := p.lab.Hosts[1], p.lab.Hosts[2]
	p.addUser(bastion, "gate", "")
	p.on(bastion, "echo "+remote.Quote(p.local("ssh-keygen -qt ed25519 -N '' -f gate; cat gate.pub"))+" >/home/gate/.ssh/authorized_keys")
	p.sshd(bastion, 2208, "MaxStartups 1", "MaxSessions 0")
	p.on(node, "for t in iptables ip6tables; do $t -A INPUT -p tcp --dport 22 -j REJECT; done; "+
		"iptables -I INPUT -s "+bastion.IP+" -j ACCEPT; "+
		"ip6tables -I INPUT -s ::1 -j ACCEPT; ip6tables -I INPUT -s "+bastion.IPv6+" -j ACCEPT")

	hosts := fmt.Sprintf("[etcd]\nnode\nmore[01:30]\n[etcd:vars]\nansible_host=%s\nansible_user=deploy\n", node.IPv6)
	p.failsWith(p.load(hosts), remote.ErrUnreachable, "connection refused")
	hosts += "[bastion]\nbastion ansible_user=gate ansible_port=2208 ansible_ssh_private_key_file=gate ansible_host=" + bastion.IPv6
	r := p.load(hosts)
	var group errgroup.Group
	for i := range 30 {
		target := r.target(fmt.Sprintf("more%02d", i+1))
		group.Go(func() error {
			conn, err := r.dialer.Dial(p.Context(), target)
			if err == nil {
				_, err = conn.Run(p.Context(), remote.Command{Script: "test $(id -u) = 0"})
			}
			return err
		})
	}
	p.check(group.Wait())
	conn := p.dial(r)
	p.check(sshGreeting(p, conn).Close())
	sshUpload(p, node, conn, 20<<20)
	p.want(p.on(bastion, "journalctl --sync; journalctl | grep -c 'Accepted publickey for gate'"), "1")
}

// sshProxies reaches the host that sshBastion has hidden.
func sshProxies(p sshProject) {
	first, second, node := p.lab.Hosts[0].IP, p.lab.Hosts[1].IP, p.lab.Hosts[2]
	for _, args := range []string{
		"-J root@" + first + ",deploy@" + second,
		"-o ProxyJump=deploy@" + second + ":22",
		`-o ProxyCommand="ssh -W %h:%p -q root@` + second + `"`,
	} {
		p.works(p.load(sshNode(node, "ansible_user=deploy ansible_ssh_common_args='"+args+"'")), "deploy root")
	}
	proxy := `-o ProxyCommand="ssh -W %h:%p -o BatchMode=yes stranger@` + second + `"`
	p.fails(p.load(sshNode(node, ""), "--ssh-common-args", proxy), "Permission denied")
}

func sshDeadHost(p sshProject) {
	host := p.lab.Hosts[0]
	r := p.load(sshNode(host, "ansible_user=deploy"), "-T2", "--ssh-extra-args", "-o ServerAliveInterval=1 -o ServerAliveCountMax=1")
	conn := p.dial(r)
	lock, err := conn.Start(p.Context(), "cat")
	p.check(err)
	p.check(host.Disconnect(p.Context()))
	_, lost := conn.Run(p.Context(), remote.Command{Script: "true"})
	<-lock.Done()
	p.wantError(lost, "node: unreachable", "silent")
	p.failsWith(r, remote.ErrUnreachable, "node: unreachable")
}
