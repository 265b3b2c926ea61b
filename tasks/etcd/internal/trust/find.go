package trust

import (
	"cmp"
	"crypto/x509"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

// Query asks a member's host for its certificates. Talking to the member takes its admin key; no other private key is read.
func Query(h *host.Host) host.Query {
	kubeadm := h.Paths.Certs(spec.TypeKubeadm, h.Name)
	return host.Query{
		Files:     []string{h.Paths.Certs(spec.TypeHost, h.Name).Admin.Key, kubeadm.Admin.Key},
		CertFiles: []string{kubeadm.Client.Cert, kubeadm.Client.Key},
		CertDirs:  []string{h.Paths.EtcdCerts, kubeadm.Dir},
	}
}

// NextCAFile holds the new CA and its key during a rotation.
func NextCAFile(dir string) string { return path.Join(dir, "ca-next.pem") }

// Find believes most of the main cluster's hosts that have data. Without any, it takes a CA that can sign over one that cannot.
func Find(instances []*instance.State, login spec.Login) Trust {
	t := Trust{login: login}
	var keys, nextKeys []Files
	bestRank := 0
	for _, s := range instances {
		if !s.Host.Reachable() {
			continue
		}
		for _, pair := range caFiles(s) {
			at := Files{s.Host, pair}
			if rank := rankCA(instances, s, at.Stored()); rank > bestRank {
				bestRank = rank
				t.Bundle = pki.Certificates(at.Stored().Cert)
				t.Source = s.Host.Name
			}
			next := NextCAFile(path.Dir(pair.Cert))
			keys = append(keys, at)
			nextKeys = append(nextKeys, Files{s.Host, spec.Pair{Cert: next, Key: next}})
		}
	}
	for _, at := range nextKeys {
		t.Next = cmp.Or(t.Next, authorityAt(at, pki.Certificates(at.Host.Files[at.Cert])))
	}
	// Once one member has dropped the old CA, nothing more may be issued under it.
	hasDroppedOld := func(s *instance.State) bool {
		return len(s.TrustedCAs()) == 1 && Contains(s.TrustedCAs(), t.Next.Certificate)
	}
	if t.Next != nil && slices.ContainsFunc(instances, hasDroppedOld) {
		t.Bundle = []*x509.Certificate{t.Next.Certificate}
	}
	for _, at := range slices.Concat(keys, nextKeys) {
		t.Signer = cmp.Or(t.Signer, authorityAt(at, t.Bundle))
	}
	return t
}

// caFiles lists where a host may keep the CA, starting with what its member uses.
func caFiles(s *instance.State) []spec.Pair {
	var pairs []spec.Pair
	if file := s.Settings()["trusted-ca-file"]; file != "" {
		pairs = append(pairs, spec.Pair{Cert: file, Key: keyBeside(file)})
	}
	for _, t := range []spec.Type{spec.TypeHost, spec.TypeKubeadm} {
		pairs = append(pairs, s.Host.Paths.Certs(t, s.Host.Name).CA)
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

func rankCA(all []*instance.State, s *instance.State, ca pki.Stored) int {
	bundle := pki.Certificates(ca.Cert)
	switch {
	case len(bundle) == 0:
		return 0
	case !s.HasData && !ca.HasKey:
		return 1
	case !s.HasData:
		return 2
	}
	rank := 3
	for _, peer := range all {
		if peer.HasData && Overlap(bundle, peer.TrustedCAs()) {
			rank++
		}
	}
	return rank
}
