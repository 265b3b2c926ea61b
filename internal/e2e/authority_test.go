//go:build e2e

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// authority makes certificates without any of the product's code.
type authority struct {
	*cluster
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
	// files maps Kubespray's file names to their content.
	files map[string]string
}

func (c *cluster) newAuthority() *authority {
	a := &authority{cluster: c, files: map[string]string{}}
	a.cert, a.key = a.issue("ca", &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	for _, h := range c.hosts {
		for _, role := range []string{"member", "admin", "node"} {
			leaf := &x509.Certificate{
				DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
				ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
			}
			for _, peer := range c.hosts {
				leaf.IPAddresses = append(leaf.IPAddresses, net.ParseIP(peer.IP))
			}
			a.issue(role+"-"+h.Name, leaf)
		}
	}
	return a
}

func (a *authority) issue(name string, template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	a.check(err)
	template.Subject = pkix.Name{CommonName: "etcd-" + name}
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().AddDate(1, 0, 0)
	parent := a.cert
	parentKey := a.key
	if parent == nil {
		parent = template
		parentKey = key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	a.check(err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	a.check(err)
	a.files[name+".pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
	a.files[name+"-key.pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}))
	cert, err := x509.ParseCertificate(der)
	a.check(err)
	return cert, key
}

func (a *authority) install(h *lab.Host) {
	dir := h.Root + "/etc/ssl/etcd/ssl/"
	a.check(os.MkdirAll(dir, 0o700))
	for name, content := range a.files {
		a.check(os.WriteFile(dir+name, []byte(content), 0o600))
	}
}
