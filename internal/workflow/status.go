package workflow

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks/controlplane"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

// Status is all that an operator wants to know first. Healthy means that there is no problem of any kind.
type Status struct {
	etcd.Report
	Events     *etcd.Report          `json:"events,omitempty"`
	APIServers []controlplane.Server `json:"apiservers"`
	// CertificatesExpire is the earliest expiry among the certificates in use.
	CertificatesExpire time.Time      `json:"certificates_expire,omitzero"`
	Problems           []spec.Problem `json:"problems"`
}

// maxStatusLogin overrules the five minutes that Kubespray's ansible.cfg allows.
const maxStatusLogin = 15 * time.Second

// Status looks at the cluster. Logins get half the timeout, so that the answer comes within it when hosts are down.
func (s *Session) Status(ctx context.Context, warnBefore time.Duration) (*Status, error) {
	s.loginTimeout = min(s.Settings.Timeout/2, maxStatusLogin)
	v, err := s.observe(ctx, allowAnything)
	if err != nil {
		return nil, err
	}
	status := &Status{Problems: []spec.Problem{}}
	for _, h := range s.hosts {
		if h.Err != nil {
			status.add("host-unreachable", "check the host and its login", "%v", h.Err)
		}
	}
	for i, wanted := range v.want.Etcd {
		report, problems := v.etcd.Report(v.want, wanted)
		if status.Problems = append(status.Problems, problems...); i == 0 {
			status.Report = report
		} else {
			status.Events = &report
		}
	}
	for _, name := range v.etcd.Leavers() {
		status.add("removal-unfinished", "etcdspray member remove "+name+" --yes", "the removal of %s has begun and not ended", name)
	}
	status.addAPIServers(v)
	status.addCertificates(v, warnBefore)
	status.Healthy = len(status.Problems) == 0
	return status, nil
}

func (s *Status) add(id, fix, format string, args ...any) {
	s.Problems = append(s.Problems, spec.Problem{ID: id, Message: fmt.Sprintf(format, args...), Fix: fix})
}

func (s *Status) addAPIServers(v *view) {
	servers, stale := v.controlPlane.Report(v.want, v.etcd.Storage(v.want))
	s.APIServers = append([]controlplane.Server{}, servers...)
	for _, server := range servers {
		if !server.Ready {
			s.add("apiserver-down", "mend etcd first if it has problems; then: etcdspray apply", "the API server on %s is not ready", server.Host)
		}
	}
	for _, message := range stale {
		s.add("stale-endpoints", "etcdspray apply --tags etcd", "%s", message)
	}
}

func (s *Status) addCertificates(v *view, warnBefore time.Duration) {
	if v.etcd.IsRotating() {
		s.add("rotation-unfinished", "etcdspray certs rotate-ca", "a rotation of the CA has begun and not ended")
	}
	certs := slices.DeleteFunc(v.etcd.Certificates(v.want, v.controlPlane.NewPlanner(v.want)), func(c etcd.Certificate) bool { return !c.InUse })
	if len(certs) == 0 {
		return
	}
	first := slices.MinFunc(certs, func(a, b etcd.Certificate) int { return a.Expires.Compare(b.Expires) })
	s.CertificatesExpire = first.Expires
	if left := time.Until(first.Expires); left < warnBefore {
		fix, verb := "etcdspray certs renew", "expired"
		if left > 0 {
			verb = "expires"
		}
		if first.CA && left > 0 {
			fix = "etcdspray certs rotate-ca"
		}
		s.add("certificate-expiry", fix, "%s on %s %s on %s; `etcdspray certs` lists them all", first.File, first.Host, verb, first.Expires.Format(time.DateOnly))
	}
	if i := slices.IndexFunc(certs, func(c etcd.Certificate) bool { return c.OtherCA || len(c.MissingSANs) > 0 }); i >= 0 {
		s.add("certificate-wrong", "etcdspray apply", "%s on %s lacks names or is from another CA; `etcdspray certs` lists them all", certs[i].File, certs[i].Host)
	}
}
