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

const (
	namePrefix          = "etcdspray-lab-"
	controllerNamespace = namePrefix + "controller"
)

func namespacePath(name string) string { return "/run/netns/" + name }

// ip runs lines of ip(8) in a network namespace, or in our own if that is empty.
func ip(ctx context.Context, namespace string, lines ...string) error {
	args := []string{"ip", "-batch", "-"}
	if namespace != "" {
		args = append([]string{"nsenter", "--net=" + namespacePath(namespace)}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if _, err := sys.Output(cmd); err != nil {
		return fmt.Errorf("ip %s: %w", strings.Join(lines, "; "), err)
	}
	return nil
}

// createNetwork makes the controller's namespace. Its only link is the bridge.
func createNetwork(ctx context.Context, own bool) error {
	create := "netns add " + controllerNamespace
	if own {
		links, err := net.Interfaces()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(links, func(link net.Interface) bool { return link.Flags&net.FlagUp != 0 }) {
			return errors.New("OwnNetwork is set, but this process's network namespace is in use")
		}
		create = fmt.Sprintf("netns attach %s %d", controllerNamespace, os.Getpid())
	}
	if err := ip(ctx, "", create); err != nil {
		return err
	}
	return ip(ctx, controllerNamespace,
		"link set lo up",
		"link add br0 address "+hardwareAddress(1)+" type bridge mcast_snooping 0",
		"address add "+ControllerIP+"/24 dev br0",
		"address add "+ControllerIPv6+"/64 dev br0 nodad",
		"link set br0 up")
}

// refuseAtOnce lifts the controller's limit on ICMP errors. The hosts ask it for names, and no server listens.
// Under the limit, all but the first few lookups would wait for a timeout.
func refuseAtOnce() error {
	_, err := inController(func() (any, error) {
		return nil, os.WriteFile("/proc/sys/net/ipv4/icmp_ratemask", []byte("0\n"), 0o644)
	})
	return err
}

// hardwareAddress is fixed, so that neighbours' caches stay right when a host comes back.
func hardwareAddress(lastByte int) string { return fmt.Sprintf("02:77:00:00:00:%02x", lastByte) }

// plugIn gives the host a new network namespace, wired to the bridge.
func (h *Host) plugIn(ctx context.Context) error {
	if err := ip(ctx, "", "netns add "+h.machine.Name); err != nil {
		return err
	}
	err := ip(ctx, controllerNamespace,
		fmt.Sprintf("link add %s type veth peer name eth0 address %s netns %s", h.Name, h.mac, h.machine.Name),
		"link set "+h.Name+" master br0 up")
	if err != nil {
		return err
	}
	return ip(ctx, h.machine.Name,
		"link set lo up",
		"address add "+h.IP+"/24 dev eth0",
		"address add "+h.IPv6+"/64 dev eth0 nodad",
		"link set eth0 up",
		"route add default via "+ControllerIP,
		"route add default via "+ControllerIPv6)
}

func deleteNamespace(name string) error {
	if err := unmount(namespacePath(name)); err != nil {
		return err
	}
	return ignoreMissing(os.Remove(namespacePath(name)))
}

// inController runs open on a thread in the controller's network namespace.
// A socket belongs for life to the namespace it was opened in.
func inController[T any](open func() (T, error)) (result T, err error) {
	namespace, err := os.Open(namespacePath(controllerNamespace))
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
