package etcd

import (
	"crypto/tls"
	"crypto/x509"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// trust is the cluster's CA, gathered from whichever hosts have it.
type trust struct {
	// bundle holds the certificates that the members trust.
	bundle []*x509.Certificate
	// signer is nil if no host has a key that fits the bundle.
	signer *pki.Authority
	// next is the CA that an unfinished rotation leads to.
	next *pki.Authority
	// source is the host that the bundle is from.
	source string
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

func readPair(h *host.Host, files spec.Pair) pki.Pair {
	return pki.Pair{Cert: h.Files[files.Cert], Key: h.Files[files.Key]}
}

// findTrust believes most of the hosts with data. Without any, it takes a CA that can sign over one that cannot.
func findTrust(s *State) trust {
	var t trust
	var keys [][]byte
	bestRank := 0
	for _, site := range s.main().sites {
		if !site.host.Reachable() {
			continue
		}
		for _, files := range caFiles(site) {
			pair := readPair(site.host, files)
			keys = append(keys, pair.Key)
			if rank := rankCA(s.main(), site, pair); rank > bestRank {
				bestRank, t.bundle, t.source = rank, pki.Certificates(pair.Cert), site.host.Name
			}
			if both := site.host.Files[nextCAFile(path.Dir(files.Cert))]; t.next == nil {
				t.next, _ = pki.ParseAuthority(pki.Pair{Cert: both, Key: both})
			}
		}
	}
	if t.next != nil {
		keys = append(keys, t.next.Key)
		// Once one member has dropped the old CA, nothing more may be issued under it.
		if slices.ContainsFunc(s.main().sites, func(x *site) bool { return len(x.trusted()) == 1 && hasKeyOf(x.trusted(), t.next.Certificate) }) {
			t.bundle = []*x509.Certificate{t.next.Certificate}
		}
	}
	for _, key := range keys {
		if t.signer == nil && key != nil {
			t.signer, _ = pki.ParseAuthority(pki.Pair{Cert: pki.Encode(t.bundle...), Key: key})
		}
	}
	return t
}

func rankCA(c *cluster, s *site, pair pki.Pair) int {
	bundle := pki.Certificates(pair.Cert)
	switch {
	case len(bundle) == 0:
		return 0
	case !s.hasData && pair.Key == nil:
		return 1
	}
	if !s.hasData {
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
	return append(slices.Clone(t.bundle), t.next.Certificate)
}

// clientConfig reaches a site's member with a certificate from its own host or, failing that, one made for this run.
func (t trust) clientConfig(s *site) *tls.Config {
	settings := s.settings()
	own := s.trusted()
	if own == nil {
		own = t.bundle
	}
	servers := slices.Concat(own, t.all())
	for _, files := range []spec.Pair{
		s.host.Paths.Certs(spec.TypeHost, s.host.Name).Admin,
		s.host.Paths.Certs(spec.TypeKubeadm, s.host.Name).Admin,
		{Cert: settings["peer-cert-file"], Key: settings["peer-key-file"]},
	} {
		if pair := readPair(s.host, files); pki.Check(pair, own, nil) == nil {
			return pki.TunnelConfig(pair, servers)
		}
	}
	return pki.TunnelConfig(t.passingClient(), servers)
}

// futureConfig is clientConfig for the member that a plan starts, whose host may have been under another CA.
func (t trust) futureConfig(s *site) *tls.Config {
	if own := s.trusted(); own != nil && !shareCertificate(own, t.all()) {
		return pki.TunnelConfig(t.passingClient(), t.all())
	}
	return t.clientConfig(s)
}

// passingClient lives in memory only. It is empty if there is no key to sign it with.
func (t trust) passingClient() pki.Pair {
	if t.signer == nil {
		return pki.Pair{}
	}
	pair, _ := t.signer.Issue(pki.Request{CommonName: "etcdspray", Validity: 12 * time.Hour})
	return pair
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
