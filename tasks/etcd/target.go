package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// target is whom `member remove` or `member replace` means: a host, a member without one, or both.
type target struct{ host, homeless string }

func (t target) isSet() bool { return t != target{} }

func (p *planner) findTarget() (target, error) {
	name, main := cmp.Or(p.Remove, p.Replace), p.state.main()
	if name == "" {
		return target{}, nil
	}
	var t target
	if m := main.find(func(m *member) bool { return m.Name == name || hexID(m.ID) == name }); m != nil {
		if main.siteOf(m) == nil {
			return target{homeless: m.label()}, nil
		}
		name = main.siteOf(m).host.Name
	} else {
		name = p.state.formerHostOf(name)
	}
	s := main.site(name)
	if s == nil {
		return p.findInEvents(name)
	}
	t.host = name
	if p.Replace == "" {
		return t, nil
	}
	if !s.host.Usable() || p.want.Main().Member(name) == nil {
		return t, fmt.Errorf("%s must be in reach and among the inventory's members to be made anew; `member remove` takes it out without that", name)
	}
	// A host that came back with a new address is tied to no member, and its old one to no host.
	dead := slices.DeleteFunc(slices.Clone(main.members), func(m *member) bool { return main.siteOf(m) != nil || m.healthy() })
	if s.member == nil && len(dead) == 1 && main.unplaced(p.want.Main()) == "" {
		t.homeless = dead[0].label()
	}
	return t, nil
}

// findInEvents covers a removal that was cut short between the two clusters.
func (p *planner) findInEvents(name string) (target, error) {
	events := p.state.events()
	if events.find(func(m *member) bool { return m.label() == name || m.Name == name+events.service.MemberSuffix }) != nil {
		return target{homeless: name}, nil
	}
	var labels []string
	for _, m := range p.state.main().members {
		labels = append(labels, m.label())
	}
	return target{}, fmt.Errorf("no member or host is named %s; the members are: %s", name, cmp.Or(strings.Join(labels, ", "), "none that answers"))
}

// CheckRemoved fails while a cluster still has the member that a name, an ID or a host stood for.
func (s *State) CheckRemoved(want *spec.Cluster, name string) error {
	s.Match(want)
	for _, c := range s.clusters {
		if m := c.named(name); m != nil {
			return fmt.Errorf("%s is still a member of %s", m.label(), c.service.Name)
		}
	}
	return nil
}

func (c *cluster) named(name string) *member {
	return c.find(func(m *member) bool {
		s := c.siteOf(m)
		return m.Name == name || hexID(m.ID) == name || s != nil && s.host.Name == name
	})
}

// CheckVoters fails unless each cluster has a healthy voter on each of these hosts.
func (s *State) CheckVoters(want *spec.Cluster, hosts []string) error {
	s.Match(want)
	for _, c := range s.clusters[:len(want.Etcd)] {
		for _, name := range hosts {
			if c.hasQuorum() && !c.named(name).healthy() {
				return fmt.Errorf("%s has no healthy member of %s; see `etcdspray status`", name, c.service.Name)
			}
		}
	}
	return nil
}
