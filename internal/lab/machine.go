package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// machine is what a host takes up on this machine. It goes into the records.
type machine struct {
	// Name is that of its container, network namespace and cgroups.
	Name string
	// Link is its port on the bridge, which is in the namespace Bridge.
	Link   string
	Bridge namespace
	// Dir holds its disk, and RunDir its socket.
	Dir, RunDir string
	Cgroups     []string
}

func (m machine) root() string   { return filepath.Join(m.Dir, "root") }
func (m machine) log() string    { return filepath.Join(m.Dir, "console.log") }
func (m machine) socket() string { return filepath.Join(m.RunDir, m.Link+".sock") }

// run is the time from one power-on to the next power-off.
type run struct {
	// init is a container's systemd, as this machine numbers it.
	init int
	// alive ends when systemd-nspawn or QEMU does.
	alive context.Context
}

// start runs a program in the machine's cgroups, and gives a context that ends with it.
func (m machine) start(env []string, program ...string) (context.Context, error) {
	for _, group := range m.Cgroups {
		if err := createCgroup(group); err != nil {
			return nil, err
		}
	}
	console, err := os.Create(m.log())
	if err != nil {
		return nil, err
	}
	defer console.Close()

	const enterCgroups = `while [ "$1" != -- ]; do echo $$ >"$1/cgroup.procs"; shift; done; shift; exec "$@"`
	cmd := exec.Command("sh", slices.Concat([]string{"-ec", enterCgroups, "sh"}, m.Cgroups, []string{"--"}, program)...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	cmd.Stdout = console
	cmd.Stderr = console
	// With mounts of its own, a killed systemd-nspawn leaves none behind.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Unshareflags: syscall.CLONE_NEWNS}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	alive, died := context.WithCancelCause(context.Background())
	go func() {
		_ = cmd.Wait() // the log says more than the status
		log, _ := os.ReadFile(m.log())
		died(fmt.Errorf("the host has stopped%s", sys.Tail(string(log))))
	}()
	return alive, nil
}

// startContainer returns as soon as it has a first process.
func (m machine) startContainer(ctx context.Context, hostname string, binds []string) (*run, error) {
	notices, err := net.ListenPacket("unixgram", m.socket())
	if err != nil {
		return nil, err
	}
	defer notices.Close()
	env := []string{"NOTIFY_SOCKET=" + m.socket(), "SYSTEMD_NSPAWN_API_VFS_WRITABLE=network", "SYSTEMD_NSPAWN_LOCK=0", "SYSTEMD_SECCOMP=0"}
	alive, err := m.start(env, m.nspawn(hostname, binds)...)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(alive, func() { notices.Close() })()
	defer context.AfterFunc(ctx, func() { notices.Close() })()
	pid, err := readLeader(notices)
	if err != nil {
		return nil, cmp.Or(context.Cause(alive), context.Cause(ctx), err)
	}
	return &run{init: pid, alive: alive}, nil
}

func (m machine) nspawn(hostname string, binds []string) []string {
	args := []string{
		"systemd-nspawn", "--quiet", "--boot",
		"--directory=" + m.root(), "--machine=" + m.Name, "--hostname=" + hostname,
		"--network-namespace-path=" + namespace(m.Name).path(),
		"--register=no", "--keep-unit", "--capability=all", "--settings=no",
		"--resolv-conf=off", "--timezone=off", "--link-journal=no", "--console=passive",
	}
	for _, bind := range binds {
		args = append(args, "--bind="+bind)
	}
	return args
}

// readLeader waits for systemd-nspawn to announce the container's first process.
func readLeader(notices net.PacketConn) (int, error) {
	buffer := make([]byte, 4096)
	for {
		n, _, err := notices.ReadFrom(buffer)
		if err != nil {
			return 0, err
		}
		for line := range strings.Lines(string(buffer[:n])) {
			if pid, ok := strings.CutPrefix(line, "X_NSPAWN_LEADER_PID="); ok {
				return strconv.Atoi(strings.TrimSpace(pid))
			}
		}
	}
}

// powerOff works in any state. The link goes first, so that peers hear nothing
// of the dying connections, as after a real loss of power.
func (m machine) powerOff(ctx context.Context) error {
	if m.Bridge != "" {
		_ = m.Bridge.ip(ctx, "link delete "+m.Link) // there may be no link, or no bridge
	}

	// All at once: the processes may need the freezer's thaw before any group empties.
	var group errgroup.Group
	for _, dir := range m.Cgroups {
		group.Go(func() error { return destroyCgroup(ctx, dir) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return errors.Join(
		namespace(m.Name).remove(),
		os.RemoveAll(m.socket()),
		os.RemoveAll("/run/systemd/nspawn/propagate/"+m.Name),
		os.RemoveAll("/run/systemd/nspawn/unix-export/"+m.Name))
}

// remove powers the machine off and deletes its disk.
func (m machine) remove(ctx context.Context) error {
	if err := m.powerOff(ctx); err != nil {
		return err
	}
	if err := errors.Join(unmount(m.root()), unmount(m.disk())); err != nil {
		return err
	}
	return os.RemoveAll(m.Dir)
}
