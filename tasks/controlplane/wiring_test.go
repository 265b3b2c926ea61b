package controlplane

import (
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec"
)

func endpoints(urls ...string) []spec.Endpoint {
	var all []spec.Endpoint
	for _, u := range urls {
		all = append(all, spec.Endpoint{URL: u, Aliases: []string{"alias-" + u}})
	}
	return all
}

func TestServersFollowTheVotersAsASet(t *testing.T) {
	v6 := []string{spec.URL("fd00::2", 2379), spec.URL("fd00::1", 2379)}
	for _, c := range []struct {
		name, have string
		voters     []spec.Endpoint
		foreign    bool
		want       string
	}{
		{"another order", "c,a,b", endpoints("a", "b", "c"), false, "c,a,b"},
		{"one more", "b,a", endpoints("c", "b", "a"), false, "a,b,c"},
		{"one fewer", "c,a,b", endpoints("c", "a"), false, "a,c"},
		{"a repeat", "a,a,b", endpoints("a", "b", "c"), false, "a,b,c"},
		{"a longer address", "https://10.0.0.11:2379", endpoints("https://10.0.0.1:2379"), false, "https://10.0.0.1:2379"},
		{"no voter is known", "a,b", nil, false, "a,b"},
		{"IPv6", "a", endpoints(v6...), false, "https://[fd00::1]:2379,https://[fd00::2]:2379"},
		{"an alias in our list", "alias-a,b", endpoints("a", "b"), false, "a,b"},
		{"an alias in another tool's", "alias-a,b", endpoints("a", "b"), true, "alias-a,b"},
		{"an alias of an unlisted member", "alias-a", []spec.Endpoint{{URL: "a", Aliases: []string{"alias-a"}, Loose: true}},
			false, "alias-a"},
		{"one member under two names", "a,alias-a", endpoints("a", "b"), true, "a,b"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := wiring{servers: splitList(c.have, ",")}.following(spec.Storage{Main: c.voters}, c.foreign)
			if got := strings.Join(w.servers, ","); got != c.want {
				t.Fatalf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestOnlyTheOverrideForEventsChanges(t *testing.T) {
	const leases = "coordination.k8s.io/leases#x;y"
	for _, c := range []struct {
		name, have string
		storage    spec.Storage
		want       string
	}{
		{"added", "", spec.Storage{Events: endpoints("b", "a")}, "/events#a;b"},
		{"added to another", leases, spec.Storage{Events: endpoints("a")}, leases + ",/events#a"},
		{"right as a set", "/events#b;a," + leases, spec.Storage{Events: endpoints("a", "b")}, "/events#b;a," + leases},
		{"changed", "/events#a," + leases, spec.Storage{Events: endpoints("a", "b")}, leases + ",/events#a;b"},
		{"removed", "/events#a", spec.Storage{}, ""},
		{"removed beside another", "/events#a," + leases, spec.Storage{}, leases},
		{"another group's events", "events.k8s.io/events#a", spec.Storage{}, "events.k8s.io/events#a"},
		{"unknown", "/events#a", spec.Storage{EventsUnknown: true}, "/events#a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := (wiring{overrides: c.have}).following(c.storage, false).overrides; got != c.want {
				t.Fatalf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestLocalOnly(t *testing.T) {
	for servers, want := range map[string]bool{
		"https://127.0.0.1:2379": true, "https://[::1]:2379": true, "https://localhost:2379": true,
		"https://10.0.0.1:2379": false, "https://127.0.0.1:2379,https://10.0.0.2:2379": false, "https://etcd:2379": false, "": false,
	} {
		if got := (wiring{servers: splitList(servers, ",")}).isLocalOnly(); got != want {
			t.Errorf("%q: got %t", servers, got)
		}
	}
}
