package etcd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	if s.member == nil && len(dead) == 1 && p.state.unplaced(p.want) == "" {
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
