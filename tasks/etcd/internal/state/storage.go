package state

import (
	"cmp"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// Storage is what the API servers should be wired to now.
func (e *Etcd) Storage(want *spec.Cluster) spec.Storage {
	var lists [2][]spec.Endpoint
	for i, wanted := range want.Etcd {
		c := e.Clusters[i]
		for _, listed := range c.Members {
			m := Member{Listed: listed, Instance: c.InstanceOf(listed)}
			if m.Instance != nil {
				m.Want = wanted.Member(m.Instance.Host.Name)
			}
			if endpoint, ok := m.Endpoint(); ok && !listed.IsLearner {
				lists[i] = append(lists[i], endpoint)
			}
		}
	}
	eventsSilent := len(want.Etcd) > 1 && lists[1] == nil
	return spec.Storage{Main: lists[0], Events: lists[1], EventsUnknown: eventsSilent || e.EventsAreElsewhere(want)}
}

// EventsAreElsewhere reports that an override for events, if the API servers have one, is not to a cluster of ours.
func (e *Etcd) EventsAreElsewhere(want *spec.Cluster) bool {
	return len(want.Etcd) == 1 && !e.Events().Exists()
}

// Endpoint gives a running member's one URL: the inventory's, as long as the member advertises it.
func (m Member) Endpoint() (e spec.Endpoint, ok bool) {
	if m.Listed == nil || !m.Listed.HasStarted() {
		return e, false
	}
	e = spec.Endpoint{URL: m.Listed.ClientURLs[0], Aliases: m.aliases(), Healthy: m.Listed.Healthy()}
	if m.Instance != nil {
		e.Host = m.Instance.Host.Name
	}
	if m.Want != nil && m.Want.ClientURLs != nil && slices.Contains(m.Listed.ClientURLs, m.Want.ClientURLs[0]) {
		e.URL = m.Want.ClientURLs[0]
	} else {
		e.Aliases = append(e.Aliases, m.Listed.ClientURLs...)
		e.Loose = true
	}
	return e, true
}

// FutureEndpoint is that of a member which a plan starts.
func (m Member) FutureEndpoint() spec.Endpoint {
	return spec.Endpoint{Host: m.Name, URL: m.Want.ClientURLs[0], Aliases: m.aliases(), Healthy: true}
}

// aliases covers Kubespray through v2.27, which wired the address that a member listens on, and not the one it advertises.
func (m Member) aliases() []string {
	if m.Want == nil || m.Want.ClientURLs == nil {
		return nil
	}
	return append(slices.Clone(m.Want.ClientURLs), cmp.Or(m.Want.Settings.List("listen-client-urls")...))
}
