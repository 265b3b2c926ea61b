//go:build e2e

package e2e

import (
	"context"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// mishap is a fault that can begin in the middle of a run, alone or beside another.
type mishap struct {
	name string
	// begin returns what ends it, or nil if it is over at once.
	begin func(t *trial, target *lab.Host, run *os.Process) (end func())
}

func mishaps() []mishap {
	return []mishap{
		{"kill-at-random", killAtRandom},
		{"cut-ssh", onHost("kill -9 $(pgrep -u "+lab.User+" -x sshd)", "")},
		{"partition", func(t *trial, target *lab.Host, _ *os.Process) func() { return t.cutOff(target) }},
		{"kill-member", onHost("kill -9 $(pgrep -x etcd)", "")},
		{"full-disk", fillDisk},
		{"power-loss", cutAllPower},
		{"slow-link", slowLink},
		{noSSH, onHost("iptables -I INPUT -p tcp --dport 22 -j DROP", "iptables -D INPUT -p tcp --dport 22 -j DROP")},
	}
}

// tryOn is for a script that may find its work done, as by another mishap.
func (t *trial) tryOn(h *lab.Host, script string) string {
	out, _ := h.Run(t.Context(), script)
	return out
}

func onHost(begin, end string) func(*trial, *lab.Host, *os.Process) func() {
	return func(t *trial, target *lab.Host, _ *os.Process) func() {
		t.tryOn(target, begin)
		return func() { t.tryOn(target, end) }
	}
}

func kill(p *os.Process) { _ = p.Kill() }

func killAtRandom(t *trial, _ *lab.Host, run *os.Process) func() {
	time.AfterFunc(time.Duration(t.random.IntN(1500))*time.Millisecond, func() { kill(run) })
	return nil
}

// cutOff parts a member from its peers.
func (t *trial) cutOff(h *lab.Host) (end func()) {
	t.on(h, `iptables -N PEERS 2>/dev/null && iptables -I INPUT -j PEERS && iptables -I OUTPUT -j PEERS || :
for side in sport dport; do iptables -A PEERS -p tcp --$side 2380 -j REJECT --reject-with tcp-reset; done`)
	return func() {
		// The fault is over once the member has found its peers again, if it is running at all.
		t.tryOn(h, `iptables -F PEERS
for i in 1 2 3 4 5; do pgrep -x etcd && ! etcdctl.sh endpoint health || break; sleep 1; done`)
	}
}

// fillDisk fills the host's one disk. etcd sets its log's space aside in advance, so large writes make its database grow too.
func fillDisk(t *trial, target *lab.Host, _ *os.Process) func() {
	member := t.tryOn(target, "pgrep -x etcd")
	t.on(target, `fallocate -l $(($(df --output=avail / | tail -n 1) - 2000))K /filler || :
dd if=/dev/zero of=/filler bs=4k conv=notrunc,fsync oflag=append 2>/dev/null || :`)
	const mostMegabytes = 8
	for range mostMegabytes {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		_, err := t.recording.clients[target].Put(ctx, "ballast", strings.Repeat("x", 1<<20))
		cancel()
		if now := t.tryOn(target, "sleep 0.2; pgrep -x etcd"); now != member {
			t.counts.add("members that stopped on a full disk", 1)
			break
		} else if err != nil {
			break
		}
	}
	return func() { t.tryOn(target, "rm /filler; sync -f /") }
}

// cutAllPower loses every write that has not been synced.
func cutAllPower(t *trial, _ *lab.Host, _ *os.Process) func() {
	for _, do := range []func(*lab.Host, context.Context) error{(*lab.Host).Kill, (*lab.Host).Boot} {
		var all errgroup.Group
		for _, h := range t.hosts {
			all.Go(func() error { return do(h, t.Context()) })
		}
		t.check(all.Wait())
	}
	return nil
}

// slowLink leaves a host 256 kbit/s each way, with a queue of a second.
func slowLink(t *trial, target *lab.Host, _ *os.Process) func() {
	const limit = " root tbf rate 256kbit burst 4kb latency 1s"
	onBridge := func(args string) error { return t.lab.Command(t.Context(), "tc", strings.Fields(args)...).Run() }
	t.check(onBridge("qdisc add dev " + target.Name + limit))
	t.on(target, "tc qdisc add dev eth0"+limit)
	return func() {
		_ = onBridge("qdisc del dev " + target.Name + " root")
		t.tryOn(target, "tc qdisc del dev eth0 root")
	}
}
