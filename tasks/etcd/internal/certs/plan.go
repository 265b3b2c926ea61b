package certs

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// Request is what certificates are planned from.
type Request struct {
	Want     *spec.Cluster
	Observed *state.Etcd
	// Trust is the CA to work with, which may be new.
	Trust   trust.Trust
	Clients spec.EtcdClients
	// Discards holds the hosts whose data the plan moves aside.
	Discards map[string]bool
	// Renew reissues every certificate.
	Renew bool
}

// Result is the tasks that put the certificates right. They restart nothing.
type Result struct {
	Tasks []tasks.Task
	// Writes tells that a file was missing or wrong.
	Writes bool
	// ReplacesCA tells that running processes must be restarted afterwards, since they read a CA only once.
	ReplacesCA bool
}

// Plan repairs whatever is missing or wrong, for these members and for the clients.
func Plan(r Request, members []*spec.Member) (Result, error) {
	l, w := layOut(r.Want, r.Observed, members, r.Clients), newWriter(r)
	for _, ca := range l.cas {
		w.repairCA(ca)
	}
	for _, lf := range l.leaves {
		w.repairLeaf(lf, r.Trust.All(), r.Trust.Signer)
	}
	result := Result{Tasks: append(w.tasks(), w.repairKeyModes(l)...), Writes: len(w.files) > 0, ReplacesCA: len(w.restarts) > 0}
	return result, errors.Join(w.errs...)
}

func (w *writer) repairCA(ca trust.Files) {
	h, t := ca.Host, w.Trust
	if !h.Usable() {
		return
	}
	have := pki.Certificates(h.Files[ca.Cert])
	switch {
	case have == nil:
		w.put(h, ca.Cert, "is missing", t.CAFile)
	case t.Next != nil:
		return
	case !trust.Overlap(have, t.Bundle) && w.Observed.Main().On(h.Name).HasData && !w.Discards[h.Name]:
		w.errs = append(w.errs, fmt.Errorf("%s and %s have data under different CAs; "+
			"`etcdspray member replace NAME --yes` makes one a fresh member", h.Name, t.Source))
	case !trust.Overlap(have, t.Bundle):
		w.replaceCA(ca, "is another CA", t.CAFile)
	case t.Signer != nil && isExpiredCopy(have, t.Signer.Certificate):
		w.replaceCA(ca, "has expired", t.CAFile)
	}
	if ca.Key != "" && t.Signer != nil && w.Want.PKI.Managed && !ca.Stored().Fits(t.Signer.Certificate) {
		w.put(h, ca.Key, keyFault(ca), t.Signer.Key)
	}
}

func keyFault(ca trust.Files) string {
	if !ca.Host.Exists(ca.Key) {
		return "is missing"
	}
	return "is not the CA's key"
}

func isExpiredCopy(bundle []*x509.Certificate, current *x509.Certificate) bool {
	return !slices.ContainsFunc(bundle, func(cert *x509.Certificate) bool {
		return trust.Contains([]*x509.Certificate{current}, cert) && time.Now().Before(cert.NotAfter)
	})
}

// replaceCA also marks the host's processes for a restart: they reload a leaf by themselves, but not a CA.
func (w *writer) replaceCA(ca trust.Files, why string, bundle content) {
	h := ca.Host
	w.put(h, ca.Cert, why, bundle)
	for _, s := range w.Observed.On(h) {
		if s.Running != nil && s.HasData && !w.Discards[h.Name] && s.Settings()["trusted-ca-file"] == ca.Cert {
			w.restarts[h] = append(w.restarts[h], s.RestartMarker())
		}
	}
	if w.Clients.Files[h.Name].CA == ca.Cert && len(h.Processes(host.APIServer)) > 0 {
		w.restarts[h] = append(w.restarts[h], host.RestartMarker(host.APIServer))
	}
}

// repairLeaf issues a certificate if its owner's is not good under these CAs, and copies it to where none is.
func (w *writer) repairLeaf(lf *leaf, cas []*x509.Certificate, signer *trust.Authority) {
	owner := lf.copies[0]
	fault := pki.Check(owner.Stored(), cas, lf.required)
	if fault == nil && w.Renew {
		fault = errors.New("is renewed")
	}
	pair := owner.Reader()
	switch {
	case fault == nil:
	case !owner.Host.Usable():
		return
	case signer == nil && w.Want.PKI.Managed:
		w.errs = append(w.errs, fmt.Errorf("%s: %s %w, and no reachable host has the CA's key to issue it with; copy it back from a backup",
			owner.Host.Name, owner.Cert, fault))
		return
	default:
		pair = w.issue(lf, cas, signer)
	}
	for i, at := range lf.copies {
		why := fault
		if i > 0 && why == nil {
			why = pki.Check(at.Stored(), cas, nil)
		}
		if why != nil && at.Host.Usable() && (i == 0 || w.Want.PKI.Managed) {
			w.putPair(at, why.Error(), pair)
		}
	}
}

// issue keeps the key of a certificate that is from these CAs.
func (w *writer) issue(lf *leaf, cas []*x509.Certificate, signer *trust.Authority) func(context.Context) (pki.Pair, error) {
	owner := lf.copies[0]
	current := owner.Stored()
	request := pki.Request{
		CommonName: lf.commonName, Names: slices.Concat(lf.required, lf.optional), Validity: w.Want.PKI.Validity, Bits: w.Want.PKI.KeyBits,
	}
	return trust.Once(func(ctx context.Context) (_ pki.Pair, err error) {
		if chain := pki.Certificates(current.Cert); pki.SignedBy(chain, cas) && current.Fits(chain[0]) {
			if request.Old, err = owner.Reader()(ctx); err != nil {
				return pki.Pair{}, err
			}
		}
		return signer.Issue(ctx, request)
	})
}

// TrustStoreTasks adds the CA to those that the host's own programs trust, as Kubespray does for the types host and docker.
func TrustStoreTasks(h *host.Host, t trust.Trust) []tasks.Task {
	store, found := h.TrustStore()
	if !found || t.Next != nil || trust.Overlap(pki.Certificates(h.Files[store.EtcdCA]), t.Bundle) {
		return nil
	}
	file := host.File{Path: store.EtcdCA, Mode: 0o644, Content: pki.Encode(t.Bundle...)}
	return []tasks.Task{h.Task("etcd.trust-store", "add etcd's CA to the system's trust store", h.Write(file), h.Run(store.Update))}
}
