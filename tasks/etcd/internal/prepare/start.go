package prepare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// Start checks that a wanted member can start on its host, plans the downloads for it, and gives that start.
func (p *Planner) Start(s *instance.State, m *spec.Member, initial spec.Start) (*instance.Start, error) {
	if err := cmp.Or(p.checkPorts(s, m), s.CheckUnused(m.DataDir)); err != nil {
		return nil, err
	}
	if err := p.download(s, m); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Host.Name, err)
	}
	start := &instance.Start{On: s, Definition: s.Define(m, initial), Timeout: client.StartTimeout, Wanted: true}
	if err := start.Definition.CheckOverrides(m); err != nil {
		return nil, err
	}
	p.Merge(s.DescribeChange(start.Definition))
	if update := s.KubeletUpdate(m); !update.IsZero() && p.isFirst("kubelet", s.Host) {
		start.Kubelet = update
	}
	start.Endpoint = &client.Endpoint{
		Via: s.Host, Address: spec.LocalAddress(m.Settings), Credentials: p.Trust.FutureCredentials(s), Timeout: client.StatusTimeout,
	}
	return start, nil
}

func (p *Planner) download(s *instance.State, m *spec.Member) error {
	if !p.isFirst("download", s.Host) {
		return nil
	}
	if m.Host.Type == spec.TypeKubeadm && !s.Host.RunsPods() {
		p.NeedKubelet = append(p.NeedKubelet, s.Host)
	}
	downloads, err := s.Runtime(m.Host.Type).Download(p.Store, m)
	p.Add(downloads...)
	return err
}

// RepairBinary puts back a binary that was swapped under a running member. It gives the script that finishes that, if it is needed.
func (p *Planner) RepairBinary(s *instance.State, m *spec.Member) (script.Script, error) {
	if s.Defined.Type != spec.TypeHost || s.Defined.Version == m.Host.Version || !p.isFirst("download", s.Host) {
		return script.Script{}, nil
	}
	task, err := instance.StageBinary(p.Store, s.Host, m.Host)
	if err != nil {
		return script.Script{}, fmt.Errorf("the etcd binary is not the one that runs: %w", err)
	}
	p.Add(task)
	return instance.ActivateBinary(s.Host, m.Host.Version), nil
}

// Binary gives the path of an etcd of the wanted version that can run beside the member, after Start.
func (p *Planner) Binary(h *host.Host, want *spec.Host) (string, error) {
	if want.Type == spec.TypeHost && instance.InstalledVersion(h, "etcd") == want.Version {
		return h.Paths.Program("etcd"), nil
	}
	// Start has staged it only for the type host.
	if want.Type != spec.TypeHost && p.isFirst("binary", h) {
		task, err := instance.StageBinary(p.Store, h, want)
		if err != nil {
			return "", err
		}
		p.Add(task)
	}
	return instance.StagedBinary(h, want.Version), nil
}

// checkPorts finds another program on a port that the member needs.
func (p *Planner) checkPorts(s *instance.State, m *spec.Member) error {
	own := listenPorts(s.Running)
	// The main cluster goes first, so a port that its member gives up is free by then.
	if main := p.Want.Main().Member(s.Host.Name); s.Service != spec.MainService && main != nil {
		kept := listenPorts(main.Settings)
		held := listenPorts(p.Observed.Main().On(s.Host.Name).Running)
		own = append(own, slices.DeleteFunc(held, func(port int) bool { return slices.Contains(kept, port) })...)
	}
	for _, port := range listenPorts(m.Settings) {
		if s.Host.Listens(port) && !slices.Contains(own, port) {
			return fmt.Errorf("%s: port %d, which %s needs, is taken; `ss -ltnp` there shows by what", s.Host.Name, port, s.Service.Name)
		}
	}
	return nil
}

func listenPorts(settings etcdflag.Settings) []int {
	var ports []int
	for _, flag := range []string{"listen-client-urls", "listen-peer-urls", "listen-metrics-urls"} {
		for _, u := range settings.List(flag) {
			_, port := spec.Listener(etcdflag.Settings{flag: u}, flag)
			ports = append(ports, port)
		}
	}
	return ports
}
