package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// namespace is a network namespace. The empty one is our own.
type namespace string

func (n namespace) path() string { return "/run/netns/" + string(n) }

// ip runs lines of ip(8).
func (n namespace) ip(ctx context.Context, lines ...string) error {
	args := []string{"ip", "-batch", "-"}
	if n != "" {
		args = append([]string{"nsenter", "--net=" + n.path()}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if _, err := sys.Output(cmd); err != nil {
		return fmt.Errorf("ip %s: %w", strings.Join(lines, "; "), err)
	}
	return nil
}

// createBridge makes the controller's namespace, whose only link is the bridge.
func (n namespace) createBridge(ctx context.Context, own bool) error {
	create := "netns add " + string(n)
	if own {
		links, err := net.Interfaces()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(links, func(link net.Interface) bool { return link.Flags&net.FlagUp != 0 }) {
			return errors.New("OwnNetwork is set, but this process's network namespace is in use")
		}
		create = fmt.Sprintf("netns attach %s %d", n, os.Getpid())
	}
	if err := namespace("").ip(ctx, create); err != nil {
		return err
	}
	return n.ip(ctx,
		"link set lo up",
		"link add br0 address "+hardwareAddress(1)+" type bridge mcast_snooping 0",
		"address add "+ControllerIP+"/24 dev br0",
		"address add "+ControllerIPv6+"/64 dev br0 nodad",
		"link set br0 up")
}

// refuseAtOnce lifts the controller's limit on ICMP errors. The hosts ask it for names, and no server listens.
// Under the limit, all but the first few lookups would wait for a timeout.
func (n namespace) refuseAtOnce() error {
	_, err := inside(n, func() (any, error) {
		return nil, os.WriteFile("/proc/sys/net/ipv4/icmp_ratemask", []byte("0\n"), 0o644)
	})
	return err
}

// hardwareAddress is fixed, so that neighbours' caches stay right when a host comes back.
func hardwareAddress(lastByte int) string { return fmt.Sprintf("02:77:00:00:00:%02x", lastByte) }

// plugIn gives the host a new network namespace, wired to the bridge.
func (h *Host) plugIn(ctx context.Context) error {
	if err := namespace("").ip(ctx, "netns add "+h.machine.Name); err != nil {
		return err
	}
	err := h.machine.Bridge.ip(ctx,
		fmt.Sprintf("link add %s type veth peer name eth0 address %s netns %s", h.Name, h.mac, h.machine.Name),
		"link set "+h.Name+" master br0 up")
	if err != nil {
		return err
	}
	return namespace(h.machine.Name).ip(ctx,
		"link set lo up",
		"address add "+h.IP+"/24 dev eth0",
		"address add "+h.IPv6+"/64 dev eth0 nodad",
		"link set eth0 up",
		"route add default via "+ControllerIP,
		"route add default via "+ControllerIPv6)
}

func (n namespace) remove() error {
	if err := unmount(n.path()); err != nil {
		return err
	}
	return ignoreMissing(os.Remove(n.path()))
}

// inside runs open on a thread in a namespace. A socket belongs for life to the one it was opened in.
func inside[T any](n namespace, open func() (T, error)) (result T, err error) {
	namespace, err := os.Open(n.path())
	if err != nil {
		return result, fmt.Errorf("the lab is not running: %w", err)
	}
	defer namespace.Close()

	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		var home *os.File
		if home, err = os.Open("/proc/thread-self/ns/net"); err != nil {
			return
		}
		defer home.Close()
		if err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
			return
		}
		result, err = open()
		// A thread that cannot go back stays locked, and so ends with this goroutine.
		if unix.Setns(int(home.Fd()), unix.CLONE_NEWNET) == nil {
			runtime.UnlockOSThread()
		}
	}()
	<-done
	return result, err
}
