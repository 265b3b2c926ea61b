package trust

import (
	"cmp"
	"context"
	"crypto/x509"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// CredentialsFor takes a certificate from the member's own host or, failing that, one made for this run.
func (t Trust) CredentialsFor(s *instance.State) *client.Credentials {
	own := s.TrustedCAs()
	if own == nil {
		own = t.Bundle
	}
	c := t.signedCredentials(slices.Concat(own, t.All()))
	// With etcd's own authentication on, a certificate's name is its user.
	if t.login.User != "" && t.login.Password == "" && t.Signer != nil && Contains(own, t.Signer.Certificate) {
		return c
	}
	if pair, ok := s.ClientFiles(own); ok {
		c.Certificate = Files{s.Host, pair}.Reader()
	}
	return c
}

// FutureCredentials are for the member that a plan starts, whose host may have been under another CA.
func (t Trust) FutureCredentials(s *instance.State) *client.Credentials {
	if own := s.TrustedCAs(); own != nil && !Overlap(own, t.All()) {
		return t.signedCredentials(t.All())
	}
	return t.CredentialsFor(s)
}

// signedCredentials live in memory only. They have no certificate if there is no key to sign one with.
func (t Trust) signedCredentials(cas []*x509.Certificate) *client.Credentials {
	sign := func(ctx context.Context) (pki.Pair, error) {
		if t.Signer == nil {
			return pki.Pair{}, nil
		}
		return t.Signer.Issue(ctx, pki.Request{CommonName: cmp.Or(t.login.User, "etcdspray"), Validity: 12 * time.Hour})
	}
	return &client.Credentials{CAs: cas, Login: t.login, Certificate: Once(sign)}
}
