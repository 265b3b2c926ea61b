package spec

import (
	"slices"
)

// Storage is what the API servers should use: the voting members of each etcd cluster.
type Storage struct {
	Main, Events []Endpoint
	// EventsUnknown leaves the API servers' events endpoints as they are, since that cluster did not answer.
	EventsUnknown bool
}

// Endpoint is one voting member.
type Endpoint struct {
	// Host is empty for a member that is on no host of the inventory.
	Host string
	URL  string
	// Aliases are other URLs of the same member, which another tool may have chosen.
	Aliases []string
	// Loose tells that the inventory does not say which URL is the main one, so any alias will do.
	Loose   bool
	Healthy bool
}

// Expected is the storage once every initial member runs.
func (c *Cluster) Expected() Storage {
	var lists [2][]Endpoint
	for i, etcd := range c.Etcd {
		for _, m := range etcd.InitialMembers() {
			lists[i] = append(lists[i], Endpoint{Host: m.Host.Name, URL: m.ClientURLs[0], Healthy: true})
		}
	}
	return Storage{Main: lists[0], Events: lists[1]}
}

// URLs lists the endpoints, sorted.
func URLs(endpoints []Endpoint) []string {
	urls := make([]string, len(endpoints))
	for i, e := range endpoints {
		urls[i] = e.URL
	}
	slices.Sort(urls)
	return urls
}
