package etcd

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// PlanRotation plans the next phase of replacing the CA. The hosts' files tell which that is, so any run can go on from any other.
// At every moment each process trusts every certificate in use.
func (s *State) PlanRotation(want *spec.Cluster, opts Options) (Result, error) {
	p := s.newPlanner(want, opts)
	var members []*spec.Member
	for _, m := range want.Main().Members {
		if site := s.main().site(m.Host.Name); site.isLive() {
			members = append(members, m)
		}
	}
	r := rotation{p.newCertWriter(), s.layOut(want, members, opts.Clients), members}
	for _, c := range s.clusters {
		if err := cmp.Or(c.checkSplit(), c.checkLogin()); err != nil {
			return Result{}, err
		}
	}
	switch {
	case !want.PKI.Managed:
		return Result{}, errors.New("cert_management is none, so the CA is yours to replace")
	case len(members) == 0:
		return Result{}, errors.New("there is no cluster yet")
	case len(s.Match(want)) > 0:
		return Result{}, errors.New("the cluster has members that the inventory does not list, and they would be locked out; remove them first")
	case p.trust.next == nil:
		return r.begin()
	}
	next := []*x509.Certificate{p.trust.next.certificate}
	if r.addTrust(); len(r.files) > 0 {
		return r.phase("every member and API server is restarted to trust both CAs")
	}
	if s.awaitsRestart() {
		result, err := s.Plan(want, opts)
		result.Then = "the rotation goes on, and may restart every member and API server once more"
		return result, err
	}
	for _, lf := range r.leaves {
		r.mendLeaf(lf, next, p.trust.next)
	}
	if len(r.files) > 0 {
		return r.phase("the old CA is dropped, and every member and API server is restarted")
	}
	if r.dropOldTrust(); len(r.files) > 0 {
		return r.phase("every member and API server is restarted to trust the new CA alone")
	}
	return r.end()
}

type rotation struct {
	*certWriter
	layout
	members []*spec.Member
}

func (r rotation) phase(then string) (Result, error) {
	r.setup, r.Then = r.tasks(), then
	return r.result(), errors.Join(r.faults...)
}

// begin makes the new CA, once it is clear that the restarts to come are possible.
func (r rotation) begin() (Result, error) {
	switch voters, healthy := r.state.main().count(nil); {
	case voters == 0:
		return Result{}, errors.New("a rotation restarts every member twice, and none answers; see `etcdspray status`")
	case healthy < voters:
		return Result{}, fmt.Errorf("a rotation restarts every member twice, and only %d of %d are healthy; `etcdspray status` says how to mend the others", healthy, voters)
	case healthy-1 < quorum(voters) && !r.AllowDowntime:
		return Result{}, fmt.Errorf("a rotation restarts every member twice, which costs quorum with fewer than three; %w", ErrDowntime)
	}
	next, err := pki.NewAuthority(caName, r.want.PKI.KeyBits, r.want.PKI.Validity)
	if err != nil {
		return Result{}, err
	}
	for _, m := range r.members {
		h := r.state.main().site(m.Host.Name).host
		r.put(h, nextCAFile(m.Host.Certs.Dir), "is the new CA", known(slices.Concat(next.Cert, next.Key)))
	}
	return r.phase("the new CA is trusted beside the old, every certificate is reissued under it, and the old CA is dropped; members and API servers restart twice, one at a time")
}

func (r rotation) addTrust() {
	for _, ca := range r.cas {
		if have := pki.Certificates(ca.host.Files[ca.files.Cert]); !hasKeyOf(have, r.trust.next.certificate) {
			r.replaceCA(ca, "gains the new CA", known(pki.Encode(append(have, r.trust.next.certificate)...)))
		}
	}
}

func (r rotation) dropOldTrust() {
	next := r.trust.next
	for _, ca := range r.cas {
		if len(pki.Certificates(ca.host.Files[ca.files.Cert])) > 1 {
			r.replaceCA(ca, "loses the old CA", known(pki.Encode(next.certificate)))
		}
		if ca.files.Key != "" && !ca.host.Stored(ca.files).Fits(next.certificate) {
			r.put(ca.host, ca.files.Key, "becomes the new CA's key", next.key)
		}
	}
}

func (r rotation) end() (Result, error) {
	var all []tasks.Task
	next := r.trust.next
	r.trust.next, r.trust.bundle = nil, []*x509.Certificate{next.certificate}
	for _, m := range r.members {
		h := r.state.main().site(m.Host.Name).host
		if m.Host.Type != spec.TypeKubeadm {
			all = append(all, r.trustStoreTasks(h)...)
		}
		all = append(all, h.Task("end the rotation", h.Remove(nextCAFile(m.Host.Certs.Dir))))
	}
	r.Plan.Add(all...)
	if r.want.PKI.Workers {
		r.warnf("the network plugin may hold copies of the old certificates, in a Secret or in memory; give it the new ones")
	}
	return r.result(), nil
}

func (s *State) awaitsRestart() bool {
	return slices.ContainsFunc(s.hosts, func(h *host.Host) bool {
		return h.Exists(host.RestartMarker("kube-apiserver")) || slices.ContainsFunc(s.sitesOn(h), func(x *site) bool { return x.pending })
	})
}
