package workflow

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
)

// withFormerMembers looks again if members that the groups no longer list are on hosts that the inventory still has.
func (s *Session) withFormerMembers(ctx context.Context, v *view) (*view, error) {
	names := append(v.etcd.UnfinishedRemovals(), s.hostsOfUnmatchedMembers(ctx, v)...)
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

// hostsOfUnmatchedMembers finds the hosts that have the addresses of members on no observed host. A host without ip
// has its address among its facts alone, so those that may have had a member are asked for theirs, once.
func (s *Session) hostsOfUnmatchedMembers(ctx context.Context, v *view) []string {
	var names, unknown []string
	for _, peerURL := range v.etcd.UnmatchedPeerURLs() {
		u, err := url.Parse(peerURL)
		if err != nil {
			continue
		}
		address := strings.ToLower(u.Hostname())
		if name := v.source.HostAt(address); name != "" {
			names = append(names, name)
		} else {
			unknown = append(unknown, address)
		}
	}
	if len(unknown) == 0 {
		return names
	}
	source := s.withFactsOf(ctx, slices.DeleteFunc(slices.Clone(s.Source.Inventory().Hosts()), func(name string) bool {
		return s.host(name) != nil || !s.inScope(name) || !s.mayHaveMemberAt(v, name, unknown)
	}))
	for _, address := range unknown {
		names = append(names, source.HostAt(address))
	}
	return names
}

func (s *Session) mayHaveMemberAt(v *view, name string, addresses []string) bool {
	target, err := s.Settings.Target(s.Source.Inventory(), s.Source.Vars(), name)
	if err != nil {
		return false
	}
	return slices.Contains(addresses, strings.ToLower(cmp.Or(target.Host, name))) || v.etcd.MayHaveHadMember(name, v.source.NodeName(name))
}

// withFactsOf asks hosts for their facts without adding them to the session.
func (s *Session) withFactsOf(ctx context.Context, names []string) *resolve.Source {
	asked, _ := s.logIn(ctx, names)
	observed := resolve.Observed{Facts: map[string]*spec.Facts{}}
	for _, h := range asked {
		observed.Facts[h.Name] = h.Facts
	}
	return s.Source.With(observed)
}
