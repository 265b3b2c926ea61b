package pki

import (
	"bytes"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// authority has a short key, which is quick to make.
func authority() *Authority { return must(NewAuthority("etcd-ca", 1024, day)) }

func (a *Authority) alone() []*x509.Certificate { return []*x509.Certificate{a.Certificate} }

func (a *Authority) leaf(validity time.Duration, names ...string) Pair {
	return must(a.Issue(Request{CommonName: "leaf", Names: names, Validity: validity}))
}

func verify(leaf Pair, ca *Authority, at time.Time, usage x509.ExtKeyUsage) error {
	roots := x509.NewCertPool()
	roots.AddCert(ca.Certificate)
	_, err := Certificates(leaf.Cert)[0].Verify(x509.VerifyOptions{Roots: roots, CurrentTime: at, KeyUsages: []x509.ExtKeyUsage{usage}})
	return err
}

func TestALeafServesAndDials(t *testing.T) {
	ca := authority()
	names := []string{"b", "::1", "a", "10.0.0.1", "a"}
	pair := must(ca.Issue(Request{CommonName: "etcd-member-a", Names: names, Validity: day, Bits: 1024}))
	cert := Certificates(pair.Cert)[0]
	got := fmt.Sprintln(cert.Subject, cert.Issuer, cert.DNSNames, cert.IPAddresses, cert.IsCA, cert.PublicKey.(*rsa.PublicKey).N.BitLen())
	if got != "CN=etcd-member-a CN=etcd-ca [a b] [10.0.0.1 ::1] false 1024\n" {
		t.Errorf("got %s", got)
	}
	for _, usage := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		if err := verify(pair, ca, time.Now().Add(-30*time.Minute), usage); err != nil {
			t.Errorf("on a host whose clock lags: %v", err)
		}
	}
}

func TestARenewalKeepsASoundKey(t *testing.T) {
	ca := authority()
	old, other := ca.leaf(day), ca.leaf(day)
	for keeps, from := range map[bool]Pair{true: old, false: {other.Cert, old.Key}} {
		renewed := must(ca.Issue(Request{Names: []string{"a"}, Validity: day, Old: from}))
		if err := Check(renewed.Stored(), ca.alone(), []string{"a"}); err != nil || bytes.Equal(renewed.Key, old.Key) != keeps {
			t.Errorf("a key that fits (%v): %v", keeps, err)
		}
	}
}

func TestAnExtendedAuthorityVouchesForOldLeaves(t *testing.T) {
	ca := authority()
	leaf, later := ca.leaf(10*day), time.Now().Add(5*day)
	extended := must(ca.Extend(10 * day))
	if verify(leaf, ca, later, x509.ExtKeyUsageAny) == nil {
		t.Error("the first CA has not expired")
	}
	if err := verify(leaf, extended, later, x509.ExtKeyUsageAny); err != nil {
		t.Error(err)
	}
	if extended.Certificate.SerialNumber.Cmp(ca.Certificate.SerialNumber) == 0 {
		t.Error("the serial number is used twice")
	}
}

func TestParseAuthority(t *testing.T) {
	ca, other := authority(), authority()
	oldOpenSSL := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(ca.key.(*rsa.PrivateKey))})
	bundle := slices.Concat([]byte("a comment\n"), other.Cert, ca.Cert)
	if got := must(ParseAuthority(Pair{bundle, oldOpenSSL})); !got.Certificate.Equal(ca.Certificate) {
		t.Error("the wrong certificate of the bundle is taken")
	}
	for name, pair := range map[string]Pair{"nothing": {}, "another key": {ca.Cert, other.Key}, "a leaf": ca.leaf(day)} {
		if _, err := ParseAuthority(pair); err == nil {
			t.Errorf("%s is taken for a CA", name)
		}
	}
}

func TestAnAuthorityFromOneFileKeepsItsHalvesApart(t *testing.T) {
	ca := authority()
	both := slices.Concat(ca.Cert, ca.Key)
	if got := must(ParseAuthority(Pair{both, both})); !bytes.Equal(got.Cert, ca.Cert) || !bytes.Equal(got.Key, ca.Key) {
		t.Errorf("got the certificate %s and the key %s", got.Cert, got.Key)
	}
}

func TestCheck(t *testing.T) {
	ca := authority()
	names := []string{"a.example.com", "*.example.com", "FD00:0::1", "10.0.0.1"}
	good := ca.leaf(day, "*.example.com", "fd00::1", "10.0.0.1")
	for want, pair := range map[string]Pair{
		"<nil>":                         good,
		"is missing":                    {Cert: good.Cert},
		"is not a certificate":          {good.Cert[:100], good.Key},
		"does not fit its key":          {good.Cert, ca.Key},
		"is from another CA":            authority().leaf(day, names...),
		"expired on 2":                  ca.leaf(-time.Minute, names...),
		"lacks *.example.com, 10.0.0.1": ca.leaf(day, "a.example.com", "fd00::1"),
	} {
		if got := fmt.Sprint(Check(pair.Stored(), ca.alone(), names)); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSignedByFollowsOnlyAuthorities(t *testing.T) {
	root := authority()
	for _, isCA := range []bool{true, false} {
		template, key := newTemplate("middle", day), must(newKey(0))
		template.IsCA, template.KeyUsage = isCA, x509.KeyUsageCertSign
		middle := &Authority{Certificate: Certificates(must(sign(template, key, root.Certificate, root.key)).Cert)[0], key: key}
		chain := append(Certificates(middle.leaf(day).Cert), middle.Certificate)
		if SignedBy(chain, root.alone()) != isCA || SignedBy(chain[:1], root.alone()) || SignedBy(nil, root.alone()) {
			t.Errorf("wrong verdict where the middle one is a CA (%v)", isCA)
		}
	}
}

func TestTunnelTrustsTheAuthorityAndNothingElse(t *testing.T) {
	ca := authority()
	for want, server := range map[string]Pair{
		"<nil>": ca.leaf(-time.Minute, "another-name"),
		"the server's certificate is from another CA": authority().leaf(day),
	} {
		near, far := net.Pipe()
		clients := make(chan int)
		go func() {
			conn := tls.Server(far, &tls.Config{
				Certificates: []tls.Certificate{must(tls.X509KeyPair(server.Cert, server.Key))},
				ClientAuth:   tls.RequireAnyClientCert, SessionTicketsDisabled: true,
			})
			_ = conn.Handshake()
			clients <- len(conn.ConnectionState().PeerCertificates)
		}()
		err := tls.Client(near, TunnelConfig(ca.leaf(day), ca.alone())).Handshake()
		_ = near.Close()
		if shown := <-clients; fmt.Sprint(err) != want || (shown == 1) != (err == nil) {
			t.Errorf("got %v with %d client certificates, want %s", err, shown, want)
		}
	}
}

func TestADamagedKeyHasNoPublicHalf(t *testing.T) {
	for _, kind := range []string{"", "RSA ", "EC "} {
		key := fmt.Sprintf("-----BEGIN %sPRIVATE KEY-----\nbm9uZQ==\n-----END %[1]sPRIVATE KEY-----\n", kind)
		if stored := (Pair{Key: []byte(key)}).Stored(); !stored.HasKey || stored.PublicKey != nil {
			t.Errorf("%s: got %+v", key, stored)
		}
	}
}
