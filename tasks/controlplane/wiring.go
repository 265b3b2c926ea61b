package controlplane

import (
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

const (
	flagServers   = "etcd-servers"
	flagOverrides = "etcd-servers-overrides"
	flagCA        = "etcd-cafile"
	flagCert      = "etcd-certfile"
	flagKey       = "etcd-keyfile"

	eventsOverride = "/events#"
)

// wiring is how an API server reaches etcd.
type wiring struct {
	servers   []string
	overrides string
	ca        string
	client    spec.Pair
}

// wiringIn reads a manifest's flags or a process's.
func wiringIn(flag func(name string) string) wiring {
	return wiring{
		servers: splitList(flag(flagServers), ","), overrides: flag(flagOverrides),
		ca: flag(flagCA), client: spec.Pair{Cert: flag(flagCert), Key: flag(flagKey)},
	}
}

type flag struct{ name, value string }

func (w wiring) flags() []flag {
	return []flag{
		{flagServers, strings.Join(w.servers, ",")}, {flagOverrides, w.overrides},
		{flagCA, w.ca}, {flagCert, w.client.Cert}, {flagKey, w.client.Key},
	}
}

func (w wiring) equal(other wiring) bool { return slices.Equal(w.flags(), other.flags()) }

func (w wiring) differsFrom(p host.Process) bool { return !w.equal(wiringIn(p.Flag)) }

// events lists the endpoints that events go to.
func (w wiring) events() []string {
	for _, override := range splitList(w.overrides, ",") {
		if list, ok := strings.CutPrefix(override, eventsOverride); ok {
			return splitList(list, ";")
		}
	}
	return nil
}

// isLocalOnly reports kubeadm's own form: the member on the same host, and no other.
func (w wiring) isLocalOnly() bool {
	if len(w.servers) != 1 {
		return false
	}
	u, err := url.Parse(w.servers[0])
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func splitList(list, separator string) []string {
	return slices.DeleteFunc(strings.Split(list, separator), func(item string) bool { return item == "" })
}

// following returns the wiring with the lists that the storage asks for. A list that is right as a set stays as it is.
// Another tool's list may name a member by any of its URLs.
func (w wiring) following(storage spec.Storage, foreign bool) wiring {
	if len(storage.Main) > 0 && !lists(w.servers, storage.Main, foreign) {
		w.servers = spec.URLs(storage.Main)
	}
	if storage.EventsUnknown || lists(w.events(), storage.Events, foreign) {
		return w
	}
	isForEvents := func(override string) bool { return strings.HasPrefix(override, eventsOverride) }
	overrides := slices.DeleteFunc(splitList(w.overrides, ","), isForEvents)
	if len(storage.Events) > 0 {
		overrides = append(overrides, eventsOverride+strings.Join(spec.URLs(storage.Events), ";"))
	}
	w.overrides = strings.Join(overrides, ",")
	return w
}

// lists reports whether the URLs name each endpoint exactly once, and nothing else.
func lists(urls []string, endpoints []spec.Endpoint, foreign bool) bool {
	return len(urls) == len(endpoints) && !slices.ContainsFunc(endpoints, func(e spec.Endpoint) bool {
		return !slices.ContainsFunc(urls, func(u string) bool {
			return u == e.URL || (foreign || e.Loose) && slices.Contains(e.Aliases, u)
		})
	})
}
