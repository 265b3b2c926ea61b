package client

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// CheckPeerURLs proves a member's peer URLs from the hosts of the others. A member that nobody can dial still
// looks healthy, as it dials them. The cluster stops only once that is so of most.
func (c *Credentials) CheckPeerURLs(m *spec.Member, from []*host.Host) tasks.Action {
	if len(from) == 0 {
		return nil
	}
	return func(ctx context.Context) error {
		errs := make([]error, len(from))
		tasks.Each(0, from, func(i int, h *host.Host) {
			for _, peerURL := range m.PeerURLs {
				err := tasks.Until(ctx, ElectionTimeout, func(ctx context.Context) error { return c.handshake(ctx, h, peerURL, true) })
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

// DialPeer checks that a member of this cluster's CA answers at a peer URL.
func (c *Credentials) DialPeer(ctx context.Context, from *host.Host, peerURL string) error {
	return c.handshake(ctx, from, peerURL, false)
}

// handshake checks with byName that the certificate is for that URL.
// The member may turn us away afterwards, since it can be set to let only its peers in.
func (c *Credentials) handshake(ctx context.Context, from *host.Host, peerURL string, byName bool) error {
	certificate, err := c.Certificate(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, StatusTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, peerURL+"/version", nil)
	if err != nil {
		return tasks.Hopeless(err)
	}
	var proven atomic.Bool
	config := pki.TunnelConfig(certificate, c.CAs)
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
