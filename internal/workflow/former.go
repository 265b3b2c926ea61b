package workflow

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// withFormerMembers looks again if members that the groups no longer list are on hosts that the inventory still has.
func (s *Session) withFormerMembers(ctx context.Context, v *view) (*view, error) {
	names := v.etcd.Leavers()
	for _, peerURL := range v.etcd.Homeless() {
		if u, err := url.Parse(peerURL); err == nil {
			names = append(names, s.hostAt(ctx, v, strings.ToLower(u.Hostname())))
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return s.formerMembers[name] || !s.inScope(name) || !slices.Contains(s.Source.Inventory().Hosts(), name)
	})
	if len(names) == 0 {
		return v, nil
	}
	for _, name := range names {
		s.formerMembers[name] = true
	}
	return s.observe(ctx, allowAnything, names...)
}

// hostAt finds the host that has a member's address, or returns "". A host without ip has its
// address among its facts alone, so those that may have had a member are asked for theirs.
func (s *Session) hostAt(ctx context.Context, v *view, address string) string {
	if name := v.source.HostAt(address); name != "" {
		return name
	}
	likely := slices.DeleteFunc(slices.Clone(s.Source.Inventory().Hosts()), func(name string) bool {
		return s.host(name) != nil || !s.inScope(name) || !s.mayHaveMemberAt(v, name, address)
	})
	asked, _ := s.logIn(ctx, likely)
	observed := spec.Observed{Facts: map[string]*spec.Facts{}}
	for _, h := range asked {
		observed.Facts[h.Name] = h.Facts
	}
	return s.Source.With(observed).HostAt(address)
}

func (s *Session) mayHaveMemberAt(v *view, name, address string) bool {
	target, err := s.Settings.Target(s.Source.Inventory(), s.Source.Vars(), name)
	return err == nil && (strings.EqualFold(cmp.Or(target.Host, name), address) || v.etcd.Recalls(name, v.source.NodeName(name)))
}
