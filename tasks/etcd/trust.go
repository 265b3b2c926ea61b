package etcd

import (
	"cmp"
	"context"
	"crypto/x509"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// trust is the cluster's CA, gathered from whichever hosts have it.
type trust struct {
	// bundle holds the certificates that the members trust.
	bundle []*x509.Certificate
	// signer is nil if no host has a key that fits the bundle.
	signer *authority
	// next is the CA that an unfinished rotation leads to.
	next *authority
	// source is the host that the bundle is from.
	source string
	// extended tells that the bundle's CA has expired, and that the signer takes its place.
	extended bool
	login    spec.Login
}

// authority is a CA whose key stays on its host until something must be signed.
type authority struct {
	certificate *x509.Certificate
	load        func(context.Context) (*pki.Authority, error)
}

func inMemory(ca *pki.Authority) *authority {
	return &authority{ca.Certificate, func(context.Context) (*pki.Authority, error) { return ca, nil }}
}

// authorityAt is nil unless the key on the host is that of one of the CAs.
func authorityAt(at place, cas []*x509.Certificate) *authority {
	stored := at.host.Stored(at.files)
	i := slices.IndexFunc(cas, func(cert *x509.Certificate) bool { return cert.IsCA && stored.Fits(cert) })
	if i < 0 {
		return nil
	}
	return &authority{cas[i], once(func(ctx context.Context) (*pki.Authority, error) {
		key, err := at.host.ReadKey(ctx, at.files.Key)
		if err != nil {
			return nil, err
		}
		return pki.ParseAuthority(pki.Pair{Cert: pki.Encode(cas[i]), Key: key})
	})}
}

func (a *authority) extend(validity time.Duration) *authority {
	return &authority{a.certificate, once(func(ctx context.Context) (*pki.Authority, error) {
		ca, err := a.load(ctx)
		if err != nil {
			return nil, err
		}
		return ca.Extend(validity)
	})}
}

func (a *authority) issue(ctx context.Context, request pki.Request) (pki.Pair, error) {
	ca, err := a.load(ctx)
	if err != nil {
		return pki.Pair{}, err
	}
	return ca.Issue(request)
}

func (a *authority) key(ctx context.Context) ([]byte, error) {
	ca, err := a.load(ctx)
	if err != nil {
		return nil, err
	}
	return ca.Key, nil
}

// once keeps the first result that is no error.
func once[T any](get func(context.Context) (T, error)) func(context.Context) (T, error) {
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

// caFile is the content of a host's CA file.
func (t trust) caFile(ctx context.Context) ([]byte, error) {
	if !t.extended {
		return pki.Encode(t.bundle...), nil
	}
	ca, err := t.signer.load(ctx)
	if err != nil {
		return nil, err
	}
	return ca.Cert, nil
}

// caFiles lists where a host may keep the CA, starting with what its member uses.
func caFiles(s *site) []spec.Pair {
	var pairs []spec.Pair
	if file := s.settings()["trusted-ca-file"]; file != "" {
		pairs = append(pairs, spec.Pair{Cert: file, Key: keyBeside(file)})
	}
	for _, t := range []spec.Type{spec.TypeHost, spec.TypeKubeadm} {
		pairs = append(pairs, s.host.Paths.Certs(t, s.host.Name).CA)
	}
	return pairs
}

// keyBeside follows Kubespray's names and kubeadm's.
func keyBeside(cert string) string {
	if base, ok := strings.CutSuffix(cert, ".pem"); ok {
		return base + "-key.pem"
	}
	return strings.TrimSuffix(cert, path.Ext(cert)) + ".key"
}

func nextCAFile(dir string) string { return path.Join(dir, "ca-next.pem") }

// findTrust believes most of the hosts with data. Without any, it takes a CA that can sign over one that cannot.
func findTrust(s *State) trust {
	var t trust
	var keys, nextKeys []place
	bestRank := 0
	for _, site := range s.main().sites {
		h := site.host
		if !h.Reachable() {
			continue
		}
		for _, files := range caFiles(site) {
			keys = append(keys, place{h, files})
			if rank := rankCA(s.main(), site, h.Stored(files)); rank > bestRank {
				bestRank, t.bundle, t.source = rank, pki.Certificates(h.Files[files.Cert]), h.Name
			}
			both := nextCAFile(path.Dir(files.Cert))
			nextKeys = append(nextKeys, place{h, spec.Pair{Cert: both, Key: both}})
		}
	}
	for _, at := range nextKeys {
		t.next = cmp.Or(t.next, authorityAt(at, pki.Certificates(at.host.Files[at.files.Cert])))
	}
	// Once one member has dropped the old CA, nothing more may be issued under it.
	hasDroppedOld := func(x *site) bool { return len(x.trusted()) == 1 && hasKeyOf(x.trusted(), t.next.certificate) }
	if t.next != nil && slices.ContainsFunc(s.main().sites, hasDroppedOld) {
		t.bundle = []*x509.Certificate{t.next.certificate}
	}
	for _, at := range slices.Concat(keys, nextKeys) {
		t.signer = cmp.Or(t.signer, authorityAt(at, t.bundle))
	}
	return t
}

func rankCA(c *cluster, s *site, ca pki.Stored) int {
	bundle := pki.Certificates(ca.Cert)
	switch {
	case len(bundle) == 0:
		return 0
	case !s.hasData && !ca.HasKey:
		return 1
	case !s.hasData:
		return 2
	}
	rank := 3
	for _, peer := range c.sites {
		if peer.hasData && shareCertificate(bundle, peer.trusted()) {
			rank++
		}
	}
	return rank
}

// trusted lists the CAs of the site's member.
func (s *site) trusted() []*x509.Certificate {
	return pki.Certificates(s.host.Files[s.settings()["trusted-ca-file"]])
}

// all includes the next CA, which some members may trust or use already.
func (t trust) all() []*x509.Certificate {
	if t.next == nil {
		return t.bundle
	}
	return append(slices.Clone(t.bundle), t.next.certificate)
}

func shareCertificate(a, b []*x509.Certificate) bool {
	return slices.ContainsFunc(a, func(cert *x509.Certificate) bool { return hasKeyOf(b, cert) })
}

// hasKeyOf compares keys, since a CA that was extended is still the same CA.
func hasKeyOf(bundle []*x509.Certificate, cert *x509.Certificate) bool {
	return slices.ContainsFunc(bundle, func(other *x509.Certificate) bool {
		return slices.Equal(other.RawSubjectPublicKeyInfo, cert.RawSubjectPublicKeyInfo)
	})
}
