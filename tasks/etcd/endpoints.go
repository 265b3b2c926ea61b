package etcd

import (
	"cmp"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func (r *rollout) setEndpoints(voters []*seat) {
	var endpoints []spec.Endpoint
	for _, x := range voters {
		if e, ok := r.endpointOf(x); ok {
			endpoints = append(endpoints, e)
		}
	}
	if r.service == spec.MainService {
		r.Storage.Main = endpoints
	} else {
		r.Storage.Events = endpoints
	}
}

func (r *rollout) endpointOf(x *seat) (spec.Endpoint, bool) {
	o := r.occupants[x]
	if r.planned[x] != nil {
		return spec.Endpoint{Host: x.name, URL: o.want.ClientURLs[0], Aliases: aliases(o), Healthy: true}, true
	}
	return liveEndpoint(o)
}

// liveEndpoint gives a voter's one URL: the inventory's, as long as the member advertises it.
func liveEndpoint(o *occupant) (e spec.Endpoint, ok bool) {
	if o.member == nil || !o.member.started() {
		return e, false
	}
	e = spec.Endpoint{URL: o.member.ClientURLs[0], Aliases: aliases(o), Healthy: o.member.healthy()}
	if o.site != nil {
		e.Host = o.site.host.Name
	}
	if o.want != nil && o.want.ClientURLs != nil && slices.Contains(o.member.ClientURLs, o.want.ClientURLs[0]) {
		e.URL = o.want.ClientURLs[0]
	} else {
		e.Aliases = append(e.Aliases, o.member.ClientURLs...)
		e.Loose = true
	}
	return e, true
}

// aliases covers Kubespray through v2.27, which wired the address that a member listens on, and not the one it advertises.
func aliases(o *occupant) []string {
	if o.want == nil || o.want.ClientURLs == nil {
		return nil
	}
	return append(slices.Clone(o.want.ClientURLs), cmp.Or(o.want.Settings.List("listen-client-urls")...))
}

// Storage is what the API servers should be wired to now.
func (s *State) Storage(want *spec.Cluster) spec.Storage {
	s.Match(want)
	var lists [2][]spec.Endpoint
	for i, etcd := range want.Etcd {
		for _, m := range s.clusters[i].members {
			o := &occupant{member: m, site: s.clusters[i].siteOf(m)}
			if o.site != nil {
				o.want = etcd.Member(o.site.host.Name)
			}
			if e, ok := liveEndpoint(o); ok && !m.IsLearner {
				lists[i] = append(lists[i], e)
			}
		}
	}
	return spec.Storage{Main: lists[0], Events: lists[1], EventsUnknown: len(want.Etcd) > 1 && lists[1] == nil || s.eventsAreElsewhere(want)}
}

// eventsAreElsewhere reports that an override for events, if the API servers have one, is not to a cluster of ours.
func (s *State) eventsAreElsewhere(want *spec.Cluster) bool {
	return len(want.Etcd) == 1 && !s.events().exists()
}
