// Package lab runs real systemd hosts with sshd on one Linux machine, on a
// private network with a file mirror and an image registry. See docs/lab.md.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

// Addresses on the lab's network.
const (
	ControllerIP    = "10.77.0.1"
	ControllerIPv6  = "fd77::1"
	MirrorURL       = "http://" + mirrorAddress
	RegistryAddress = ControllerIP + ":5000"
	mirrorAddress   = ControllerIP + ":8080"
)

// User can log in to every host, as root can, and has sudo without a password.
const User = "deploy"

// Lab is a running lab.
type Lab struct {
	*Controller
	// Hosts has n1 first.
	Hosts            []*Host
	Mirror, Registry *Server

	parts *parts
	vars  string
	close func() error
}

// Start builds what is missing, waits until no other lab of its name runs,
// removes what a crashed one left, and boots the hosts. The lab outlives ctx.
func Start(ctx context.Context, options Options) (*Lab, error) {
	options = options.withDefaults()
	parts, machine, err := build(ctx, options)
	if err != nil {
		return nil, err
	}
	lock, err := sys.Lock(ctx, options.Name.lockPath(), func(holder string) {
		options.Logf("waiting for %s, which has the lab", holder)
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the lab: %w", err)
	}
	l := &Lab{parts: parts, Mirror: &Server{}, Registry: &Server{}}
	l.close = sync.OnceValue(func() error {
		return errors.Join(l.Mirror.close(), l.Registry.close(), options.Name.removeRecorded(), lock.Close())
	})
	if err := l.start(ctx, options, filepath.Join(machine.stateDir, "current-lab"+options.Name.suffix())); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Close removes the lab with its disks and lets the next one start.
func (l *Lab) Close() error { return l.close() }

// Clean removes what a crashed lab left. It fails if a lab is running.
func Clean(ctx context.Context, name Name) error {
	if err := cmp.Or(requireRoot(), name.Check()); err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	lock, err := sys.Lock(ctx, name.lockPath(), func(holder string) {
		cancel(fmt.Errorf("%s has the lab: let it finish, or stop it", holder))
	})
	if err != nil {
		return err
	}
	return errors.Join(name.removeRecorded(), lock.Close())
}

func (l *Lab) start(ctx context.Context, options Options, dir string) error {
	if err := options.Name.removeRecorded(); err != nil {
		return fmt.Errorf("clean up after the last lab: %w", err)
	}
	keys, err := newKeys()
	if err != nil {
		return err
	}
	if err := l.plan(options.Name, options.Hosts, dir, keys); err != nil {
		return err
	}
	// A restart of the machine takes the records and the mounts, but leaves the disks.
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	// Hosts cannot load modules. Most kernels have these built in or loaded already.
	_ = exec.CommandContext(ctx, "modprobe", "-qa", "overlay", "br_netfilter").Run()

	if err := l.network.createBridge(ctx, options.OwnNetwork); err != nil {
		return err
	}
	if options.PodNetwork {
		if err := l.network.refuseAtOnce(); err != nil {
			return err
		}
	}
	if err := l.populateHome(keys); err != nil {
		return err
	}
	if err := l.serve(keys); err != nil {
		return err
	}
	if options.Off {
		return nil
	}
	return Install(ctx, l.Hosts)
}

// Install wipes hosts side by side.
func Install(ctx context.Context, hosts []*Host) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, host := range hosts {
		group.Go(func() error { return host.Wipe(ctx) })
	}
	return group.Wait()
}

// plan names everything that the lab will make, and records it before any of it exists.
func (l *Lab) plan(name Name, flavours []Flavour, dir string, keys *keys) error {
	parents, err := ownCgroups()
	if err != nil {
		return err
	}
	l.Controller = &Controller{Home: filepath.Join(dir, "home"), network: name.controller()}
	r := records{Dir: dir, Home: l.Home}
	for i, flavour := range flavours {
		host, err := newHost(name, i+1, flavour, dir, parents)
		if err != nil {
			return err
		}
		host.layers = l.parts.layers[flavour&^Ext4]
		host.keys, host.controller = keys, l.Controller
		host.podNetwork = l.parts.hasPodNetwork()
		l.Hosts = append(l.Hosts, host)
		r.Machines = append(r.Machines, host.machine)
	}
	return r.write(name.recordsPath())
}

// serve starts the mirror and the registry.
func (l *Lab) serve(keys *keys) error {
	var folders, layouts []string
	for _, release := range l.parts.served() {
		folders = append(folders, release.Files())
		layouts = append(layouts, release.Images())
	}
	registry, err := newRegistry(layouts)
	if err != nil {
		return err
	}
	if err := l.Mirror.listen(l.Controller, mirrorAddress, mirror(folders), nil); err != nil {
		return err
	}
	return l.Registry.listen(l.Controller, RegistryAddress, registry, keys.registry)
}
