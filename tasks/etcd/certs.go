package etcd

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

const caName = "etcd-ca"

// settleTrust decides on the CA. It makes one only if no host can have data.
func (p *planner) settleTrust() error {
	t, hasData := &p.trust, p.state.Exists()
	switch {
	case !p.want.PKI.Managed && t.bundle == nil:
		return fmt.Errorf("cert_management is none, and no host has %s", p.want.Main().Members[0].Host.Certs.CA.Cert)
	case !p.want.PKI.Managed:
		return nil
	case t.signer == nil && !hasData:
		ca, err := pki.NewAuthority(caName, p.want.PKI.KeyBits, p.want.PKI.Validity)
		if err != nil {
			return err
		}
		t.signer = inMemory(ca)
	case t.bundle == nil:
		return errors.New("members have data, and no host in reach has the etcd CA; a new one would lock everyone out, so copy it back from a backup")
	case t.signer != nil && t.next == nil && time.Now().After(t.signer.certificate.NotAfter):
		t.signer, t.extended = t.signer.extend(p.want.PKI.Validity), true
	default:
		return nil
	}
	t.bundle = []*x509.Certificate{t.signer.certificate}
	return nil
}

// certWriter gathers the certificate files to write, host by host.
type certWriter struct {
	*planner
	files   map[*host.Host][]certFile
	markers map[*host.Host]string
	faults  []error
}

// certFile makes its content late, so that a plan which is only shown neither makes nor reads a key.
type certFile struct {
	path, why string
	content   content
}

// content gives nil for a file that turns out to be right.
type content func(context.Context) ([]byte, error)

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
	p.setup = slices.Concat(p.setup, w.tasks(), w.repairKeyModes(l))
	return len(w.files) > 0, errors.Join(w.faults...)
}

func (w *certWriter) put(h *host.Host, path, why string, content content) {
	if !w.want.PKI.Managed {
		w.faults = append(w.faults, fmt.Errorf("%s: %s %s, and with cert_management: none it is yours to supply", h.Name, path, why))
		return
	}
	w.files[h] = append(w.files[h], certFile{path, why, content})
}

func known(data []byte) content {
	return func(context.Context) ([]byte, error) { return data, nil }
}

func (w *certWriter) mendCA(ca place) {
	h, t := ca.host, w.trust
	if !h.Usable() {
		return
	}
	have := pki.Certificates(h.Files[ca.files.Cert])
	switch site := w.state.main().site(h.Name); {
	case have == nil:
		w.put(h, ca.files.Cert, "is missing", t.caFile)
	case t.next != nil:
		return
	case !shareCertificate(have, t.bundle) && site.hasData && !w.discards[h.Name]:
		w.faults = append(w.faults, fmt.Errorf("%s and %s have data under different CAs; `etcdspray member replace NAME --yes` makes one a fresh member", h.Name, t.source))
	case !shareCertificate(have, t.bundle):
		w.replaceCA(ca, "is another CA", t.caFile)
	case t.signer != nil && isExpiredCopy(have, t.signer.certificate):
		w.replaceCA(ca, "has expired", t.caFile)
	}
	if ca.files.Key == "" || t.signer == nil || !w.want.PKI.Managed {
		return
	}
	if !h.Stored(ca.files).Fits(t.signer.certificate) {
		w.put(h, ca.files.Key, "is not the CA's key", t.signer.key)
	}
}

func isExpiredCopy(bundle []*x509.Certificate, current *x509.Certificate) bool {
	return !slices.ContainsFunc(bundle, func(cert *x509.Certificate) bool {
		return hasKeyOf([]*x509.Certificate{current}, cert) && time.Now().Before(cert.NotAfter)
	})
}

// replaceCA also marks the host's processes for a restart: they reload a leaf by themselves, but not a CA.
func (w *certWriter) replaceCA(ca place, why string, bundle content) {
	h := ca.host
	w.put(h, ca.files.Cert, why, bundle)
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
func (w *certWriter) mendLeaf(lf *leaf, cas []*x509.Certificate, signer *authority) {
	owner := lf.places[0]
	current := owner.host.Stored(owner.files)
	fault := pki.Check(current, cas, lf.required)
	if fault == nil && w.Renew {
		fault = errors.New("is renewed")
	}
	pair := owner.reader()
	switch {
	case fault == nil:
	case !owner.host.Usable():
		return
	case signer == nil && w.want.PKI.Managed:
		w.faults = append(w.faults, fmt.Errorf("%s: %s %w, and no host in reach has the CA's key to issue it with", owner.host.Name, owner.files.Cert, fault))
		return
	default:
		request := pki.Request{CommonName: lf.commonName, Names: slices.Concat(lf.required, lf.optional), Validity: w.want.PKI.Validity, Bits: w.want.PKI.KeyBits}
		chain, old := pki.Certificates(current.Cert), pair
		pair = once(func(ctx context.Context) (_ pki.Pair, err error) {
			if pki.SignedBy(chain, cas) && current.Fits(chain[0]) {
				if request.Old, err = old(ctx); err != nil {
					return pki.Pair{}, err
				}
			}
			return signer.issue(ctx, request)
		})
	}
	for i, at := range lf.places {
		why := fault
		if i > 0 && why == nil {
			why = pki.Check(at.host.Stored(at.files), cas, nil)
		}
		if why != nil && at.host.Usable() && (i == 0 || w.want.PKI.Managed) {
			w.putPair(at, why.Error(), pair)
		}
	}
}

func (w *certWriter) putPair(at place, why string, pair func(context.Context) (pki.Pair, error)) {
	w.put(at.host, at.files.Cert, why, func(ctx context.Context) ([]byte, error) {
		p, err := pair(ctx)
		return p.Cert, err
	})
	if !w.want.PKI.Managed {
		return
	}
	stored := at.host.Stored(at.files)
	w.put(at.host, at.files.Key, "", func(ctx context.Context) ([]byte, error) {
		p, err := pair(ctx)
		if err != nil || stored.Fits(pki.Certificates(p.Cert)[0]) {
			return nil, err
		}
		return p.Key, nil
	})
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
	if _, exists := h.Modes[wanted.Certs.Dir]; wanted.Type != spec.TypeKubeadm {
		script += userScript(wanted.Owner)
		if owner := w.usualFile(h, wanted.Certs.CA.Cert); !exists {
			script += host.Sh("mkdir -p %[1]s; chown %[2]s %[1]s; chmod 700 %[1]s\n", wanted.Certs.Dir, owner.Owner+":"+owner.Group)
		}
	}
	files := make([]host.File, len(planned))
	task := h.Task("write certificates", h.Run(script), func(ctx context.Context) error {
		return h.Write(h.Changed(slices.DeleteFunc(files, func(f host.File) bool { return f.Content == nil })...)...)(ctx)
	})
	task.Prepare = func(ctx context.Context) error {
		errs := make([]error, len(planned))
		tasks.Each(0, planned, func(i int, f certFile) {
			files[i] = w.fileFor(h, f.path)
			files[i].Content, errs[i] = f.content(ctx)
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
