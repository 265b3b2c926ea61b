package lab

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
)

// keys are made anew for each lab.
type keys struct {
	login    sshKey
	caPEM    string
	registry *tls.Config
}

// sshKey is a key pair as OpenSSH saves it.
type sshKey struct{ private, public string }

type hostKey struct {
	kind string
	sshKey
}

func newKeys() (*keys, error) {
	login, err := newSSHKey(newEd25519())
	if err != nil {
		return nil, err
	}
	ca, err := issue(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "etcdspray lab CA"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return nil, err
	}
	registry, err := issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "etcdspray lab registry"},
		IPAddresses: []net.IP{net.ParseIP(ControllerIP)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca)
	if err != nil {
		return nil, err
	}
	return &keys{
		login:    login,
		caPEM:    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw})),
		registry: &tls.Config{Certificates: []tls.Certificate{*registry}},
	}, nil
}

// newHostKeys returns two kinds. As on a real network, a client knows only the first.
func newHostKeys() ([]hostKey, error) {
	known, knownErr := newSSHKey(newEd25519())
	other, otherErr := newSSHKey(newECDSA())
	return []hostKey{{"ed25519", known}, {"ecdsa", other}}, errors.Join(knownErr, otherErr)
}

func newEd25519() (crypto.Signer, error) {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return key, err
}

func newECDSA() (crypto.Signer, error) { return ecdsa.GenerateKey(elliptic.P256(), rand.Reader) }

func newSSHKey(key crypto.Signer, err error) (sshKey, error) {
	if err != nil {
		return sshKey{}, err
	}
	private, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return sshKey{}, err
	}
	public, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return sshKey{}, err
	}
	return sshKey{string(pem.EncodeToMemory(private)), string(ssh.MarshalAuthorizedKey(public))}, nil
}

// issue makes a certificate with a new key. Without an issuer, it signs itself.
func issue(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := newECDSA()
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
