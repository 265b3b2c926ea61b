package etcd

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

const caName = "etcd-ca"

// settleTrust decides on the CA. It makes one only if no host can have data.
func (p *planner) settleTrust() (err error) {
	t, hasData := &p.trust, p.state.Exists()
	switch {
	case !p.want.PKI.Managed && t.bundle == nil:
		return fmt.Errorf("cert_management is none, and no host has %s", p.want.Main().Members[0].Host.Certs.CA.Cert)
	case !p.want.PKI.Managed:
		return nil
	case t.signer == nil && !hasData:
		t.signer, err = pki.NewAuthority(caName, p.want.PKI.KeyBits, p.want.PKI.Validity)
	case t.bundle == nil:
		return errors.New("members have data, and no host in reach has the etcd CA; a new one would lock everyone out, so copy it back from a backup")
	case t.signer != nil && t.next == nil && time.Now().After(t.signer.Certificate.NotAfter):
		t.signer, err = t.signer.Extend(p.want.PKI.Validity)
	default:
		return nil
	}
	if err == nil {
		t.bundle = []*x509.Certificate{t.signer.Certificate}
	}
	return err
}

// certWriter gathers the certificate files to write, host by host.
type certWriter struct {
	*planner
	files   map[*host.Host][]certFile
	markers map[*host.Host]string
	faults  []error
}

// certFile makes its content late, so that a plan which is only shown costs no keys.
type certFile struct {
	path, why string
	content   func() ([]byte, error)
}

func (p *planner) newCertWriter() *certWriter {
	return &certWriter{planner: p, files: map[*host.Host][]certFile{}, markers: map[*host.Host]string{}}
}

// planCertificates mends whatever is missing or wrong, and reports whether anything was.
func (p *planner) planCertificates(members []*spec.Member) (bool, error) {
	l, w := p.state.layOut(p.want, members, p.Clients), p.newCertWriter()
	for _, ca := range l.cas {
		w.mendCA(ca)
	}
	for _, lf := range l.leaves {
		w.mendLeaf(lf, p.trust.all(), p.trust.signer)
	}
	if len(w.markers) > 0 {
		p.Then = "the processes that read the old CA file are restarted"
	}
	p.setup = append(p.setup, w.tasks()...)
	return len(w.files) > 0, errors.Join(w.faults...)
}

func (w *certWriter) put(h *host.Host, path, why string, content func() ([]byte, error)) {
	if !w.want.PKI.Managed {
		w.faults = append(w.faults, fmt.Errorf("%s: %s %s, and with cert_management: none it is yours to supply", h.Name, path, why))
		return
	}
	w.files[h] = append(w.files[h], certFile{path, why, content})
}

func known(content []byte) func() ([]byte, error) {
	return func() ([]byte, error) { return content, nil }
}

func (w *certWriter) mendCA(ca place) {
	h, t := ca.host, w.trust
	if !h.Usable() {
		return
	}
	have := pki.Certificates(h.Files[ca.files.Cert])
	switch site := w.state.main().site(h.Name); {
	case have == nil:
		w.put(h, ca.files.Cert, "is missing", known(pki.Encode(t.bundle...)))
	case t.next != nil:
		return
	case !shareCertificate(have, t.bundle) && site.hasData && !w.discards[h.Name]:
		w.faults = append(w.faults, fmt.Errorf("%s and %s have data under different CAs; `etcdspray member replace NAME --yes` makes one a fresh member", h.Name, t.source))
	case !shareCertificate(have, t.bundle):
		w.replaceCA(ca, "is another CA", t.bundle)
	case t.signer != nil && isExpiredCopy(have, t.signer.Certificate):
		w.replaceCA(ca, "has expired", t.bundle)
	}
	if ca.files.Key == "" || t.signer == nil || !w.want.PKI.Managed {
		return
	}
	if _, err := pki.ParseAuthority(pki.Pair{Cert: t.signer.Cert, Key: h.Files[ca.files.Key]}); err != nil {
		w.put(h, ca.files.Key, "is not the CA's key", known(t.signer.Key))
	}
}

func isExpiredCopy(bundle []*x509.Certificate, current *x509.Certificate) bool {
	return !slices.ContainsFunc(bundle, func(cert *x509.Certificate) bool {
		return hasKeyOf([]*x509.Certificate{current}, cert) && time.Now().Before(cert.NotAfter)
	})
}

// replaceCA also marks the host's processes for a restart: they reload a leaf by themselves, but not a CA.
func (w *certWriter) replaceCA(ca place, why string, bundle []*x509.Certificate) {
	h := ca.host
	w.put(h, ca.files.Cert, why, known(pki.Encode(bundle...)))
	for _, s := range w.state.sitesOn(h) {
		if s.running != nil && s.hasData && !w.discards[h.Name] && s.settings()["trusted-ca-file"] == ca.files.Cert {
			w.markers[h] += host.Touch(s.restartMarker())
		}
	}
	if file, _ := w.Clients.Files(h.Name); file == ca.files.Cert && len(h.Processes("kube-apiserver")) > 0 {
		w.markers[h] += host.Touch(host.RestartMarker("kube-apiserver"))
	}
}

// mendLeaf issues a certificate if its owner's is not good under these CAs, and copies it to where none is.
func (w *certWriter) mendLeaf(lf *leaf, cas []*x509.Certificate, signer *pki.Authority) {
	owner := lf.places[0]
	current := readPair(owner.host, owner.files)
	fault := pki.Check(current, cas, lf.required)
	if fault == nil && w.Renew {
		fault = errors.New("is renewed")
	}
	pair := func() (pki.Pair, error) { return current, nil }
	switch {
	case fault == nil:
	case !owner.host.Usable():
		return
	case signer == nil && w.want.PKI.Managed:
		w.faults = append(w.faults, fmt.Errorf("%s: %s %w, and no host in reach has the CA's key to issue it with", owner.host.Name, owner.files.Cert, fault))
		return
	default:
		request := pki.Request{CommonName: lf.commonName, Names: slices.Concat(lf.required, lf.optional), Validity: w.want.PKI.Validity, Bits: w.want.PKI.KeyBits}
		if pki.SignedBy(pki.Certificates(current.Cert), cas) {
			request.Old = current
		}
		pair = sync.OnceValues(func() (pki.Pair, error) { return signer.Issue(request) })
	}
	for i, at := range lf.places {
		why := fault
		if i > 0 && why == nil {
			why = pki.Check(readPair(at.host, at.files), cas, nil)
		}
		if why != nil && at.host.Usable() && (i == 0 || w.want.PKI.Managed) {
			w.putPair(at, why.Error(), pair)
		}
	}
}

func (w *certWriter) putPair(at place, why string, pair func() (pki.Pair, error)) {
	w.put(at.host, at.files.Cert, why, func() ([]byte, error) { p, err := pair(); return p.Cert, err })
	if w.want.PKI.Managed {
		w.put(at.host, at.files.Key, "", func() ([]byte, error) { p, err := pair(); return p.Key, err })
	}
}

func (w *certWriter) tasks() []tasks.Task {
	var all []tasks.Task
	for _, h := range w.state.hosts {
		if len(w.files[h]) > 0 {
			all = append(all, w.task(h))
		}
	}
	return all
}

func (w *certWriter) task(h *host.Host) tasks.Task {
	wanted, planned := w.want.Hosts[h.Name], w.files[h]
	script := w.markers[h]
	template := host.File{Mode: 0o600}
	if wanted.Type != spec.TypeKubeadm {
		template = host.File{Mode: 0o640, Owner: wanted.Owner, Group: wanted.Group}
		script += userScript(wanted.Owner) + host.Sh("mkdir -p %[1]s; chown %[2]s %[1]s; chmod 700 %[1]s\n", wanted.Certs.Dir, wanted.Owner+":"+wanted.Group)
	}
	files := make([]host.File, len(planned))
	task := h.Task("write certificates", h.Run(script), func(ctx context.Context) error { return h.Write(h.Changed(files...)...)(ctx) })
	task.Prepare = func(context.Context) error {
		errs := make([]error, len(planned))
		tasks.Each(0, planned, func(i int, f certFile) {
			files[i] = template
			files[i].Path = f.path
			if path.Ext(f.path) == ".crt" {
				files[i].Mode = 0o644
			}
			files[i].Content, errs[i] = f.content()
		})
		return errors.Join(errs...)
	}
	var diff strings.Builder
	for _, f := range planned {
		if f.why != "" {
			fmt.Fprintf(&diff, "+++ %s %s\n", f.path, f.why)
		}
	}
	task.Diff = diff.String()
	return task
}
