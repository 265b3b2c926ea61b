// Package trust finds etcd's CA on whichever hosts have it, and gives etcdspray a certificate to talk to the members with.
package trust

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Trust is the cluster's CA.
type Trust struct {
	// Bundle holds the certificates that the members trust.
	Bundle []*x509.Certificate
	// Signer is nil if no host has a key that fits the bundle.
	Signer *Authority
	// Next is the CA that an unfinished rotation leads to.
	Next *Authority
	// Source is the host that the bundle is from.
	Source string

	// extended tells that the bundle's CA has expired, and that the signer takes its place.
	extended bool
	login    spec.Login
}

// All includes the next CA, which some members may trust or use already.
func (t Trust) All() []*x509.Certificate {
	if t.Next == nil {
		return t.Bundle
	}
	return append(slices.Clone(t.Bundle), t.Next.Certificate)
}

// CAFile is the content of a host's CA file.
func (t Trust) CAFile(ctx context.Context) ([]byte, error) {
	if !t.extended {
		return pki.Encode(t.Bundle...), nil
	}
	ca, err := t.Signer.Load(ctx)
	if err != nil {
		return nil, err
	}
	return ca.Cert, nil
}

// Settle decides on the CA that a plan works with. It makes one only if no host can have data, and extends one that has expired.
func (t Trust) Settle(want *spec.Cluster, hasData bool) (Trust, error) {
	switch {
	case !want.PKI.Managed && t.Bundle == nil:
		return t, fmt.Errorf("cert_management is none, and no host has %s; put your CA there", want.Main().Members[0].Host.Certs.CA.Cert)
	case !want.PKI.Managed:
		return t, nil
	case t.Signer == nil && !hasData:
		ca, err := pki.NewAuthority(Name, want.PKI.KeyBits, want.PKI.Validity)
		if err != nil {
			return t, err
		}
		return t.With(ca), nil
	case t.Bundle == nil:
		return t, errors.New("members have data, and no reachable host has the etcd CA; " +
			"a new one would lock everyone out, so copy it back from a backup")
	case t.Signer != nil && t.Next == nil && time.Now().After(t.Signer.Certificate.NotAfter):
		t.Signer = t.Signer.extend(want.PKI.Validity)
		t.Bundle = []*x509.Certificate{t.Signer.Certificate}
		t.extended = true
	}
	return t, nil
}

// With has a CA in the place of the hosts' own.
func (t Trust) With(ca *pki.Authority) Trust {
	t.Signer = inMemory(ca)
	t.Bundle = []*x509.Certificate{ca.Certificate}
	return t
}

// Overlap reports whether two bundles have a CA in common.
func Overlap(a, b []*x509.Certificate) bool {
	return slices.ContainsFunc(a, func(cert *x509.Certificate) bool { return Contains(b, cert) })
}

// Contains compares keys, since a CA that was extended is still the same CA.
func Contains(bundle []*x509.Certificate, cert *x509.Certificate) bool {
	return slices.ContainsFunc(bundle, func(other *x509.Certificate) bool {
		return slices.Equal(other.RawSubjectPublicKeyInfo, cert.RawSubjectPublicKeyInfo)
	})
}
