package lab

import (
	"context"
	"errors"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/etcdspray/etcdspray/internal/lab/internal/store"
)

const pauseImage = RegistryAddress + "/pause:3.10.1"

// parts is everything from the cache that one lab uses.
type parts struct {
	etcd, kubernetes   []store.Release
	runtime, balancers store.Release
	// newerContainerd is empty in a lab without it.
	newerContainerd []store.Release
	// podNetwork is empty in a lab without one.
	podNetwork []store.Release
	// packages is empty in a lab without virtual machines.
	packages []store.Release
	// layers has the read-only layers of each flavour's disk, the top one first.
	layers map[Flavour][]string
}

// Build installs and builds whatever a lab with these options needs and the
// machine lacks. [Start] does the same; Build does it without taking the lab.
func Build(ctx context.Context, options Options) error {
	_, _, err := build(ctx, options.withDefaults())
	return err
}

func build(ctx context.Context, options Options) (*parts, settings, error) {
	machine, err := readSettings()
	if err := errors.Join(err, options.validate(), requireRoot()); err != nil {
		return nil, machine, err
	}
	s := &store.Store{Dir: machine.cacheDir, Source: machine.source, Upstream: "https://dl.k8s.io", Logf: options.Logf}
	if err := s.InstallTools(ctx); err != nil {
		return nil, machine, err
	}

	// Compiling keeps the processors busy while Debian's tools wait for the network and the disk.
	p := &parts{layers: map[Flavour][]string{}}
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return p.buildReleases(groupCtx, s, options) })
	group.Go(func() error { return p.buildDebianLayers(groupCtx, s, options.Hosts) })
	if err := group.Wait(); err != nil {
		return nil, machine, err
	}
	return p, machine, p.addNodeLayers(ctx, s)
}

func requireRoot() error {
	if os.Geteuid() != 0 {
		return errors.New("the lab makes namespaces and mounts, which takes root: run it with sudo")
	}
	return nil
}

func (p *parts) buildReleases(ctx context.Context, s *store.Store, options Options) (err error) {
	p.etcd, err = releases(ctx, options.Etcd, s.Etcd)
	if err != nil || options.EtcdOnly {
		return err
	}
	if p.kubernetes, err = releases(ctx, options.Kubernetes, s.Kubernetes); err != nil {
		return err
	}
	if p.runtime, err = s.Runtime(ctx); err != nil {
		return err
	}
	if options.NewerContainerd {
		containerd, err := s.NewerContainerd(ctx)
		if err != nil {
			return err
		}
		p.newerContainerd = []store.Release{containerd}
	}
	if p.balancers, err = s.Balancers(ctx); err != nil || !options.PodNetwork {
		return err
	}
	proxies, err := releases(ctx, options.Kubernetes, s.KubeProxy)
	if err != nil {
		return err
	}
	network, err := s.PodNetwork(ctx)
	if err != nil {
		return err
	}
	calico, err := s.Calico(ctx)
	p.podNetwork = slices.Concat(proxies, []store.Release{network, calico})
	return err
}

func (p *parts) hasPodNetwork() bool { return len(p.podNetwork) > 0 }

func releases(ctx context.Context, versions []string, get func(context.Context, string) (store.Release, error)) ([]store.Release, error) {
	var all []store.Release
	for _, version := range versions {
		release, err := get(ctx, version)
		if err != nil {
			return nil, err
		}
		all = append(all, release)
	}
	return all, nil
}

func (p *parts) buildDebianLayers(ctx context.Context, s *store.Store, flavours []Flavour) error {
	base, err := s.Base(ctx)
	if err != nil {
		return err
	}
	p.layers[Bare] = []string{base}
	for _, flavour := range flavours {
		if flavour &^= Ext4; p.layers[flavour] != nil {
			continue
		}
		if flavour.has(VM) {
			if err := p.buildVM(ctx, s, flavour); err != nil {
				return err
			}
			continue
		}
		packages, err := s.Packages(ctx, flavour.packages()...)
		if err != nil {
			return err
		}
		p.layers[flavour] = []string{packages, base}
	}
	return nil
}

func (p *parts) buildVM(ctx context.Context, s *store.Store, flavour Flavour) error {
	if flavour == Hardened {
		root, err := s.HardenedVM(ctx)
		p.layers[flavour] = []string{root}
		return err
	}
	root, packages, err := s.VM(ctx)
	p.layers[flavour], p.packages = []string{root}, []store.Release{packages}
	return err
}

func (p *parts) addNodeLayers(ctx context.Context, s *store.Store) error {
	for flavour, layers := range p.layers {
		if !flavour.has(Kubernetes) {
			continue
		}
		node, err := s.Node(ctx, p.kubernetes[0], p.runtime, pauseImage)
		if err != nil {
			return err
		}
		p.layers[flavour] = slices.Insert(layers, 0, node)
	}
	return nil
}

// served lists the releases in the order in which they are searched.
// The pod network's kube-proxy and CoreDNS hide those of a Kubernetes release, which cannot run.
func (p *parts) served() []store.Release {
	if len(p.kubernetes) == 0 {
		return slices.Concat(p.etcd, p.packages)
	}
	return slices.Concat(p.etcd, p.packages, p.podNetwork, p.kubernetes, p.newerContainerd, []store.Release{p.runtime, p.balancers})
}
