package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// Status is all that an operator wants to know first. Healthy means that there is no problem of any kind.
type Status struct {
	etcd.Report
	Events      *etcd.Report          `json:"events,omitempty"`
	APIServers  []controlplane.Server `json:"apiservers"`
	Nodes       []Node                `json:"nodes,omitempty"`
	Differences []Difference          `json:"differences,omitempty"`
	// Stored is nil unless AddBackups has been called.
	Stored *StoredBackup `json:"stored_backup,omitempty"`
	// CertificatesExpire is the earliest expiry among the certificates in use.
	CertificatesExpire time.Time      `json:"certificates_expire,omitzero"`
	Problems           []spec.Problem `json:"problems"`
	// Advice is what would make the cluster better, and is no problem.
	Advice []string `json:"advice,omitempty"`
}

// maxStatusLogin overrules the five minutes that Kubespray's ansible.cfg allows.
const maxStatusLogin = 15 * time.Second

// Status looks at the cluster. Logins get half the timeout, so that the answer comes within it when hosts are down.
func (s *Session) Status(ctx context.Context, warnBefore time.Duration) (*Status, error) {
	s.loginTimeout = min(s.Settings.Timeout/2, maxStatusLogin)
	s.reportsOnly = true
	v, err := s.observe(ctx, allowAnything)
	if err != nil {
		return nil, err
	}
	absentWorkers, err := s.observeWorkers(ctx, v, allowAnything, false)
	if err != nil {
		return nil, err
	}
	parts := Parts{ControlPlane: v.controlPlane.Exists(), Nodes: true, Addons: addons.Parts{Network: true, DNS: true}}
	err = s.observeKubernetes(ctx, v, parts)
	isCompared := err == nil && v.controlPlane.Exists()
	if err = cmp.Or(err, v.addonsErr); err != nil {
		v.unseen = append(v.unseen, err.Error())
	}
	status := &Status{Problems: []spec.Problem{}}
	if err := v.etcd.CheckLabel(v.want); err != nil {
		status.add("other-cluster", "use that cluster's inventory", "%v", err)
	}
	for _, h := range s.hosts {
		if h.Err != nil {
			status.add("host-unreachable", "check the host and its login", "%v", h.Err)
		}
	}
	for i, wanted := range v.want.Etcd {
		report, problems := v.etcd.Report(v.want, wanted)
		status.Problems = append(status.Problems, problems...)
		if i == 0 {
			status.Report = report
		} else {
			status.Events = &report
		}
	}
	if len(status.Problems) == 0 {
		status.addRestarts(&round{Session: s, view: *v, request: request{Change: Change{Parts: Parts{Etcd: true}, AllowDowntime: true}}})
	}
	for _, name := range v.etcd.UnfinishedRemovals() {
		status.add("removal-unfinished", "etcdspray member remove "+name+" --yes", "the removal of %s has begun and not ended", name)
	}
	status.addAPIServers(v)
	status.addAbsentNodes(v, absentWorkers)
	status.addNodes(v)
	if isCompared {
		status.addDifferences(&round{Session: s, view: *v, request: request{Change: Change{Parts: parts}}})
	}
	if v.balancers != nil {
		status.Problems = append(status.Problems, v.balancers.Problems(v.want)...)
	}
	if v.addons != nil {
		status.Problems = append(status.Problems, v.addons.Problems(v.want.Kubernetes)...)
	}
	for _, stray := range s.strayManifests() {
		status.add("stray-manifest", fixStrayManifest, "%s", stray)
	}
	status.addCertificates(v, warnBefore)
	status.addKubernetesCertificates(v, s.hosts, warnBefore)
	status.Healthy = len(status.Problems) == 0
	return status, nil
}

func (s *Status) add(id, fix, format string, args ...any) {
	s.Problems = append(s.Problems, spec.Problem{ID: id, Message: fmt.Sprintf(format, args...), Fix: fix})
}

// addRestarts finds the members that do not run as the inventory says. It is for a cluster that is well otherwise.
func (s *Status) addRestarts(r *round) {
	if err := compareEtcd(r); err != nil {
		s.add("settings-differ", "etcdspray plan", "%v", err)
		return
	}
	plan := slices.Clone(r.etcdChange.Grow)
	for _, phase := range r.etcdChange.Interim {
		plan.Append(phase.Plan)
	}
	if i := slices.IndexFunc(plan.Tasks(), func(t tasks.Task) bool { return t.Disruptive }); i >= 0 {
		first := plan.Tasks()[i]
		s.add("settings-differ", "etcdspray apply", "etcd does not run as the inventory says; the first change is on %s: %s",
			first.Host, first.Name)
	}
}

// Drift plans as `plan` does, and counts the changes.
func (s *Session) Drift(ctx context.Context) (int, error) {
	s.reportsOnly = false
	a := &application{Session: s, request: request{Change: Change{Parts: AllParts()}}}
	// The copy of the kubeconfig is no part of the cluster.
	a.request.Client = false
	proposal, err := a.next(ctx, true)
	return len(proposal.Plan.Tasks()), err
}

func (s *Status) addAPIServers(v *view) {
	servers, stale := v.controlPlane.Report(v.want, v.etcd.Storage(v.want))
	s.APIServers = append([]controlplane.Server{}, servers...)
	for _, server := range servers {
		if !server.Ready {
			s.add("apiserver-down", "repair etcd first if it has problems; then: etcdspray apply",
				"the API server on %s is not ready", server.Host)
		}
	}
	for _, message := range stale {
		s.add("stale-endpoints", "etcdspray apply --tags etcd", "%s", message)
	}
}

func (s *Status) addKubernetesCertificates(v *view, hosts []*host.Host, warnBefore time.Duration) {
	all := v.controlPlane.Certificates(v.want, hosts)
	if len(all) == 0 {
		return
	}
	first := slices.MinFunc(all, func(a, b controlplane.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
	fix := "etcdspray certs renew --allow-restart"
	switch {
	case first.IsCA:
		fix = "replace Kubernetes' CA, as its manual describes"
	case v.controlPlane.IsForeign():
		fix = "on each control plane: kubeadm certs renew all; then restart its static pods"
	}
	s.addExpiry(first.NotAfter, warnBefore, fix, first.File+" on "+first.Host)
}

func (s *Status) addExpiry(at time.Time, warnBefore time.Duration, fix, what string) {
	if s.CertificatesExpire.IsZero() || at.Before(s.CertificatesExpire) {
		s.CertificatesExpire = at
	}
	switch left := time.Until(at); {
	case left <= 0:
		s.add("certificate-expiry", fix, "%s expired on %s", what, at.Format(time.DateOnly))
	case left < warnBefore:
		s.add("certificate-expiry", fix, "%s expires on %s", what, at.Format(time.DateOnly))
	}
}

func (s *Status) addCertificates(v *view, warnBefore time.Duration) {
	if v.etcd.IsRotating() {
		s.add("rotation-unfinished", "etcdspray certs rotate-ca", "a rotation of the CA has begun and not ended")
	}
	certs := slices.DeleteFunc(v.certificates(), func(c etcd.Certificate) bool { return !c.InUse })
	if len(certs) == 0 {
		return
	}
	first := slices.MinFunc(certs, func(a, b etcd.Certificate) int { return a.Expires.Compare(b.Expires) })
	fix := "etcdspray certs renew"
	if first.CA && time.Now().Before(first.Expires) {
		fix = "etcdspray certs rotate-ca"
	}
	s.addExpiry(first.Expires, warnBefore, fix, first.File+" on "+first.Host)
	if i := slices.IndexFunc(certs, func(c etcd.Certificate) bool { return c.OtherCA || len(c.MissingSANs) > 0 }); i >= 0 {
		s.add("certificate-wrong", "etcdspray apply", "%s on %s lacks names or is from another CA; `etcdspray certs` lists them all",
			certs[i].File, certs[i].Host)
	}
}
