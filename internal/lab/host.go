package lab

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// bootTimeout is for an emulated machine on a busy one.
const bootTimeout = 10 * time.Minute

// Host is one of the lab's hosts. Its methods may be called from any goroutine.
type Host struct {
	Name, IP, IPv6 string
	Flavour        Flavour
	// Root is its disk, also while it is off. What the host mounts, such as
	// /run, /tmp and the container runtimes' folders, does not show there.
	// Of a virtual machine it shows only what the disk had when it was new.
	Root string

	controller *Controller
	mac        string
	machine    machine
	layers     []string
	keys       *keys
	hostKeys   []hostKey
	// podNetwork prepares its disks for CoreDNS and kube-proxy.
	podNetwork bool

	power sync.Mutex
	run   atomic.Pointer[run]
}

func newHost(lab Name, number int, flavour Flavour, labDir string, parentCgroups []string) (*Host, error) {
	name := fmt.Sprintf("n%d", number)
	m := machine{Name: lab.prefix() + name, Link: name, Bridge: lab.controller(), Dir: filepath.Join(labDir, name), RunDir: lab.RunDir()}
	for _, parent := range parentCgroups {
		m.Cgroups = append(m.Cgroups, filepath.Join(parent, m.Name))
	}
	hostKeys, err := newHostKeys()
	return &Host{
		Name:     name,
		IP:       fmt.Sprintf("10.77.0.%d", 10+number),
		IPv6:     fmt.Sprintf("fd77::%d", 10+number),
		Flavour:  flavour,
		Root:     m.root(),
		mac:      hardwareAddress(10 + number),
		machine:  m,
		hostKeys: hostKeys,
	}, err
}

// Run runs a script as root with bash -e, without sshd or the network. It returns
// the standard output without trailing newlines. An error quotes both outputs.
// A virtual machine is asked through sshd.
func (h *Host) Run(ctx context.Context, script string) (string, error) {
	c := h.running()
	if c == nil {
		return "", fmt.Errorf("%s is powered off", h.Name)
	}
	cmd := exec.CommandContext(ctx, "nsenter", "--target", strconv.Itoa(c.init),
		"--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup", "/bin/bash", "-ec", script)
	cmd.Env = []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8"}
	if h.Flavour.has(VM) {
		cmd = h.overSSH(ctx, script)
	}
	out, err := sys.Output(cmd)
	if err != nil {
		return out, fmt.Errorf("%s: %.200q: %w", h.Name, script, err)
	}
	return out, nil
}

func (h *Host) running() *run {
	if c := h.run.Load(); c != nil && c.alive.Err() == nil {
		return c
	}
	return nil
}

// Kill cuts the host's power. Its disk stays.
func (h *Host) Kill(ctx context.Context) error {
	return h.switchPower("kill", func() error {
		wasOn := h.run.Swap(nil) != nil
		if err := h.machine.powerOff(ctx); err != nil || !wasOn || !h.Flavour.has(Ext4) {
			return err
		}
		return h.loseUnsyncedWrites(ctx)
	})
}

// Boot powers the host on, and waits for sshd and its flavour's services, but
// not for others such as etcd. It does nothing to a host that is on.
func (h *Host) Boot(ctx context.Context) error {
	return h.switchPower("boot", func() error {
		if h.running() != nil {
			return nil
		}
		// A host that shut itself down still has its link and its cgroups.
		if err := h.machine.powerOff(ctx); err != nil {
			return err
		}
		return h.boot(ctx)
	})
}

// Wipe boots the host from a fresh disk, with the same addresses and host keys.
func (h *Host) Wipe(ctx context.Context) error {
	return h.switchPower("install", func() error {
		h.run.Store(nil)
		if err := h.machine.remove(ctx); err != nil {
			return err
		}
		if err := h.createDisk(ctx); err != nil {
			return err
		}
		if err := h.boot(ctx); err != nil {
			return err
		}
		_, err := h.Run(ctx, "systemctl status --no-pager "+strings.Join(h.Flavour.units(), " "))
		return err
	})
}

// Disconnect pulls the host's cable. It keeps running.
func (h *Host) Disconnect(ctx context.Context) error { return h.setLink(ctx, "disconnect", "down") }

// Connect plugs the host's cable back in.
func (h *Host) Connect(ctx context.Context) error { return h.setLink(ctx, "connect", "up") }

func (h *Host) setLink(ctx context.Context, verb, state string) error {
	return h.switchPower(verb, func() error { return h.machine.Bridge.ip(ctx, "link set "+h.Name+" "+state) })
}

func (h *Host) switchPower(verb string, change func() error) error {
	h.power.Lock()
	defer h.power.Unlock()
	if err := change(); err != nil {
		return fmt.Errorf("%s %s: %w", verb, h.Name, err)
	}
	return nil
}

func (h *Host) boot(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	c, err := h.powerOn(ctx)
	if err != nil {
		return err
	}
	h.run.Store(c)

	starting := "systemctl is-active -q basic.target; systemctl list-jobs --no-legend " + strings.Join(h.Flavour.units(), " ")
	var jobs string
	var last error
	err = sys.Poll(ctx, func() (bool, error) {
		jobs, last = h.Run(ctx, starting)
		return last == nil && jobs == "", context.Cause(c.alive)
	})
	if err != nil {
		return fmt.Errorf("%w%s", err, sys.Tail(jobs))
	}
	return nil
}

func (h *Host) powerOn(ctx context.Context) (*run, error) {
	if h.Flavour.has(VM) {
		return h.startVM(ctx)
	}
	// While other hosts boot, the kernel now and then refuses a link into a new namespace.
	if h.plugIn(ctx) != nil {
		if err := cmp.Or(h.machine.powerOff(ctx), h.plugIn(ctx)); err != nil {
			return nil, err
		}
	}
	return h.machine.startContainer(ctx, h.Name, h.binds())
}
