package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
)

// target is whom `member remove` or `member replace` means: a host, a member on no known host, or both.
type target struct{ host, unmatched string }

func (t target) isSet() bool { return t != target{} }

func (p *planner) findTarget() (target, error) {
	name, main := cmp.Or(p.Remove, p.Replace), p.observed.Main()
	if name == "" {
		return target{}, nil
	}
	switch m := main.Find(func(m *client.Member) bool { return m.Name == name || client.Hex(m.ID) == name }); {
	case m == nil:
		name = p.observed.FormerHostOf(name)
	case main.InstanceOf(m) == nil:
		return target{unmatched: m.String()}, nil
	default:
		name = main.InstanceOf(m).Host.Name
	}
	s := main.On(name)
	switch {
	case s == nil:
		return p.findInEvents(name)
	case p.Replace == "":
		return target{host: name}, nil
	case !s.Host.Usable() || p.want.Main().Member(name) == nil:
		return target{}, fmt.Errorf("%s must be reachable and among the inventory's members to be replaced; "+
			"`member remove` takes it out without that", name)
	}
	// A host that came back with a new address is tied to no member, and its old one to no host.
	dead := slices.DeleteFunc(main.Unmatched(), (*client.Member).Healthy)
	if s.Member == nil && len(dead) == 1 && main.UnmatchedHost(p.want.Main()) == "" {
		return target{host: name, unmatched: dead[0].String()}, nil
	}
	return target{host: name}, nil
}

// findInEvents covers a removal that was cut short between the two clusters.
func (p *planner) findInEvents(name string) (target, error) {
	t, events := target{unmatched: name}, p.observed.Events()
	if events.Find(func(m *client.Member) bool { return t.names(m, events.Service) }) != nil {
		return t, nil
	}
	var members []string
	for _, m := range p.observed.Main().Members {
		members = append(members, m.String())
	}
	return target{}, fmt.Errorf("no member or host is named %s; the members are: %s",
		name, cmp.Or(strings.Join(members, ", "), "none that answers"))
}

func (t target) names(m *client.Member, service spec.Service) bool {
	return t.unmatched != "" && (m.String() == t.unmatched || m.Name == t.unmatched+service.MemberSuffix)
}
