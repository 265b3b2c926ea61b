package trust

import (
	"context"
	"crypto/x509"
	"slices"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// Name is the subject of a new CA.
const Name = "etcd-ca"

// Authority is a CA whose key stays on its host until something must be signed.
type Authority struct {
	Certificate *x509.Certificate
	Load        func(context.Context) (*pki.Authority, error)
}

func inMemory(ca *pki.Authority) *Authority {
	return &Authority{ca.Certificate, func(context.Context) (*pki.Authority, error) { return ca, nil }}
}

// authorityAt is nil unless the key on the host is that of one of the CAs.
func authorityAt(at Files, cas []*x509.Certificate) *Authority {
	stored := at.Stored()
	i := slices.IndexFunc(cas, func(cert *x509.Certificate) bool { return cert.IsCA && stored.Fits(cert) })
	if i < 0 {
		return nil
	}
	return &Authority{cas[i], Once(func(ctx context.Context) (*pki.Authority, error) {
		key, err := at.Host.ReadKey(ctx, at.Key)
		if err != nil {
			return nil, err
		}
		return pki.ParseAuthority(pki.Pair{Cert: pki.Encode(cas[i]), Key: key})
	})}
}

func (a *Authority) extend(validity time.Duration) *Authority {
	return &Authority{a.Certificate, Once(func(ctx context.Context) (*pki.Authority, error) {
		ca, err := a.Load(ctx)
		if err != nil {
			return nil, err
		}
		return ca.Extend(validity)
	})}
}

// Issue signs a certificate.
func (a *Authority) Issue(ctx context.Context, request pki.Request) (pki.Pair, error) {
	ca, err := a.Load(ctx)
	if err != nil {
		return pki.Pair{}, err
	}
	return ca.Issue(request)
}

// Key fetches the private key.
func (a *Authority) Key(ctx context.Context) ([]byte, error) {
	ca, err := a.Load(ctx)
	if err != nil {
		return nil, err
	}
	return ca.Key, nil
}

// Files are a certificate and its key on one host.
type Files struct {
	Host *host.Host
	spec.Pair
}

// Stored is what was observed of them.
func (f Files) Stored() pki.Stored { return f.Host.Stored(f.Pair) }

// Reader gives the observed certificate, with the key that it fetches.
func (f Files) Reader() func(context.Context) (pki.Pair, error) {
	cert := f.Host.Files[f.Cert]
	return Once(func(ctx context.Context) (pki.Pair, error) {
		key, err := f.Host.ReadKey(ctx, f.Key)
		return pki.Pair{Cert: cert, Key: key}, err
	})
}

// Once keeps the first result that is no error.
func Once[T any](get func(context.Context) (T, error)) func(context.Context) (T, error) {
	var mu sync.Mutex
	var value T
	var known bool
	return func(ctx context.Context) (_ T, err error) {
		mu.Lock()
		defer mu.Unlock()
		if !known {
			value, err = get(ctx)
			known = err == nil
		}
		return value, err
	}
}
