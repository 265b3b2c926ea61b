// Package pki makes and checks X.509 certificates, in memory.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

// ClockSkew backdates certificates, for hosts whose clocks lag behind the controller's.
const ClockSkew = time.Hour

// Pair is a certificate and its key, in PEM.
type Pair struct{ Cert, Key []byte }

// Authority signs certificates.
type Authority struct {
	Pair
	Certificate *x509.Certificate
	key         crypto.Signer
}

// NewAuthority makes a self-signed CA.
func NewAuthority(name string, bits int, validity time.Duration) (*Authority, error) {
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return nil, err
	}
	template := newTemplate(name, validity)
	template.IsCA, template.KeyUsage = true, template.KeyUsage|x509.KeyUsageCertSign
	pair, err := sign(template, key, template, key)
	if err != nil {
		return nil, err
	}
	return ParseAuthority(pair)
}

// ParseAuthority reads a CA. The certificate may be a bundle: the one that fits the key is taken.
func ParseAuthority(pair Pair) (*Authority, error) {
	for _, cert := range Certificates(pair.Cert) {
		own := Pair{Encode(cert), Key(pair.Key)}
		if parsed, err := tls.X509KeyPair(own.Cert, own.Key); err == nil && cert.IsCA {
			return &Authority{own, cert, parsed.PrivateKey.(crypto.Signer)}, nil
		}
	}
	return nil, errors.New("the key does not match any CA certificate")
}

// Extend signs the CA anew under the same key and name, so that all it has issued stays valid.
func (a *Authority) Extend(validity time.Duration) (*Authority, error) {
	template := *a.Certificate
	template.SerialNumber, template.NotAfter = nil, time.Now().Add(validity)
	pair, err := sign(&template, a.key, &template, a.key)
	if err != nil {
		return nil, err
	}
	return ParseAuthority(pair)
}

// Request describes a leaf, which is good for both serving and dialling.
type Request struct {
	CommonName string
	// Names holds DNS names and IP addresses.
	Names    []string
	Validity time.Duration
	// Old lends its key if that is valid, so that a renewal replaces one file, atomically.
	Old Pair
	// Bits is the size of a new RSA key. Zero asks for a quick ECDSA key.
	Bits int
}

// Issue signs a leaf.
func (a *Authority) Issue(r Request) (Pair, error) {
	template := newTemplate(r.CommonName, r.Validity)
	template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(r.Names))) {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	if old, err := tls.X509KeyPair(r.Old.Cert, r.Old.Key); err == nil {
		pair, err := sign(template, old.PrivateKey.(crypto.Signer), a.Certificate, a.key)
		return Pair{pair.Cert, r.Old.Key}, err
	}
	key, err := newKey(r.Bits)
	if err != nil {
		return Pair{}, err
	}
	return sign(template, key, a.Certificate, a.key)
}

func newKey(bits int) (crypto.Signer, error) {
	if bits == 0 {
		return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	}
	return rsa.GenerateKey(rand.Reader, bits)
}

func newTemplate(name string, validity time.Duration) *x509.Certificate {
	now := time.Now()
	return &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: now.Add(-ClockSkew), NotAfter: now.Add(validity),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		BasicConstraintsValid: true,
	}
}

func sign(template *x509.Certificate, key crypto.Signer, parent *x509.Certificate, parentKey crypto.Signer) (Pair, error) {
	cert, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return Pair{}, err
	}
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	return Pair{
		Cert: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		Key:  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}),
	}, err
}

// Certificates parses the certificates in PEM data, and passes over all else.
func Certificates(data []byte) []*x509.Certificate {
	var certs []*x509.Certificate
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if cert, err := x509.ParseCertificate(block.Bytes); err == nil {
			certs = append(certs, cert)
		}
	}
	return certs
}

// Key picks the private key out of PEM data, or gives nil.
func Key(data []byte) []byte {
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			return pem.EncodeToMemory(block)
		}
	}
	return nil
}

// Encode writes certificates as PEM.
func Encode(certs ...*x509.Certificate) []byte {
	var out []byte
	for _, cert := range certs {
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return out
}

// SignedBy reports whether a chain, leaf first, leads to one of the CAs, whatever the dates say.
func SignedBy(chain, cas []*x509.Certificate) bool {
	if len(chain) == 0 {
		return false
	}
	signs := func(ca *x509.Certificate) bool { return chain[0].CheckSignatureFrom(ca) == nil }
	return slices.ContainsFunc(cas, signs) || len(chain) > 1 && signs(chain[1]) && SignedBy(chain[1:], cas)
}

// MissingNames lists the names for which a certificate is not valid.
func MissingNames(cert *x509.Certificate, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.Contains(cert.DNSNames, name) || cert.VerifyHostname(name) == nil
	})
}

// Stored is a pair of which the private key has not been read.
type Stored struct {
	Cert []byte
	// HasKey tells that the key's file has content. PublicKey is nil if that is no key.
	HasKey    bool
	PublicKey crypto.PublicKey
}

// Stored leaves the private key out.
func (p Pair) Stored() Stored {
	stored := Stored{Cert: p.Cert, HasKey: len(p.Key) > 0}
	key, err := ssh.ParseRawPrivateKey(Key(p.Key))
	if signer, ok := key.(crypto.Signer); ok && err == nil {
		stored.PublicKey = signer.Public()
	}
	return stored
}

// Fits reports whether the key is that of a certificate.
func (s Stored) Fits(cert *x509.Certificate) bool {
	key, ok := cert.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
	return ok && key.Equal(s.PublicKey)
}

// Check says what is wrong with a leaf, as a phrase such as "is missing", or returns nil.
func Check(pair Stored, cas []*x509.Certificate, names []string) error {
	chain := Certificates(pair.Cert)
	switch {
	case len(pair.Cert) == 0 || !pair.HasKey:
		return errors.New("is missing")
	case len(chain) == 0:
		return errors.New("is not a certificate")
	case !pair.Fits(chain[0]):
		return errors.New("does not fit its key")
	case !SignedBy(chain, cas):
		return errors.New("is from another CA")
	case time.Now().After(chain[0].NotAfter):
		return fmt.Errorf("expired on %s", chain[0].NotAfter.Format(time.DateOnly))
	}
	if missing := MissingNames(chain[0], names); len(missing) > 0 {
		return fmt.Errorf("lacks %s", strings.Join(missing, ", "))
	}
	return nil
}

// TunnelConfig is for a server that is reached through SSH, by an address that its certificate need not name.
// It must be from one of the CAs, but may have expired: that is when an operator most needs to reach it.
func TunnelConfig(client Pair, cas []*x509.Certificate) *tls.Config {
	config := &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection takes its place.
		VerifyConnection: func(state tls.ConnectionState) error {
			if !SignedBy(state.PeerCertificates, cas) {
				return errors.New("the server's certificate is from another CA")
			}
			return nil
		},
	}
	if cert, err := tls.X509KeyPair(client.Cert, client.Key); err == nil {
		config.Certificates = []tls.Certificate{cert}
	}
	return config
}
