package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// peerHosts lists the hosts whose members will dial this one at this point of the plan, as far as they are known to be well.
func (r *rollout) peerHosts(x *seat) []*host.Host {
	var hosts []*host.Host
	for _, y := range r.board.seats {
		o := r.occupants[y]
		_, isPeer := r.peers[y]
		startsNow := r.planned[y] != nil || o.member == nil
		if y != x && isPeer && o.site != nil && o.site.host.Reachable() && (startsNow || o.member.healthy()) {
			hosts = append(hosts, o.site.host)
		}
	}
	return hosts
}

// reachedFrom proves a member's peer URLs from the hosts of the others. A member that nobody can dial still
// looks healthy, as it dials them. The cluster stops only once that is so of most.
func reachedFrom(peers []*host.Host, m *spec.Member, c *credentials) tasks.Action {
	if len(peers) == 0 {
		return nil
	}
	return func(ctx context.Context) error {
		errs := make([]error, len(peers))
		tasks.Each(0, peers, func(i int, h *host.Host) {
			for _, peerURL := range m.PeerURLs {
				err := tasks.Until(ctx, guardPatience, func(ctx context.Context) error { return c.handshake(ctx, h, peerURL, true) })
				if err != nil {
					errs[i] = fmt.Errorf("%s cannot reach %s at %s; check that address in the inventory, the route and the firewall: %w",
						h.Name, m.Name, peerURL, err)
					return
				}
			}
		})
		return errors.Join(errs...)
	}
}

// handshake checks that a member answers at a peer URL, and with byName that its certificate is for that URL.
// It may turn us away afterwards, since it can be set to let only its peers in.
func (c *credentials) handshake(ctx context.Context, from *host.Host, peerURL string, byName bool) error {
	client, err := c.client(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, peerURL+"/version", nil)
	if err != nil {
		return tasks.Hopeless(err)
	}
	var proven atomic.Bool
	config := pki.TunnelConfig(client, c.servers)
	checkCA := config.VerifyConnection
	config.VerifyConnection = func(state tls.ConnectionState) error {
		err := checkCA(state)
		if err == nil && byName {
			err = state.PeerCertificates[0].VerifyHostname(request.URL.Hostname())
		}
		proven.Store(err == nil)
		return err
	}
	response, err := from.HTTP(config).Do(request)
	switch {
	case err == nil:
		return response.Body.Close()
	case proven.Load():
		return nil
	}
	return err
}

// movesPeerPort reports whether the others will find a member in another place after its restart.
func movesPeerPort(o *occupant, next *definition) (urls, listener bool) {
	differs := func(flag string) bool { return !sameSet(o.site.settings().List(flag), next.settings.List(flag)) }
	urls = !sameSet(o.member.PeerURLs, o.want.PeerURLs) || differs("initial-advertise-peer-urls")
	return urls, differs("listen-peer-urls")
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}
