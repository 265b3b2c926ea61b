package certs

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/solver"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// Rotation is the next phase of replacing the CA.
type Rotation struct {
	tasks.Result
	// AwaitsRestarts tells that the files are as far as they can go, until the processes have read them.
	AwaitsRestarts bool
}

// PlanRotation tells the phase from the hosts' files, so any run can go on from any other.
// At every moment each process trusts every certificate in use.
func PlanRotation(request Request, allowDowntime bool) (Rotation, error) {
	members := liveMembers(request.Want, request.Observed)
	r := rotation{newWriter(request), layOut(request.Want, request.Observed, members, request.Clients), members}
	if err := r.check(); err != nil {
		return Rotation{}, err
	}
	if r.Trust.Next == nil {
		return r.begin(allowDowntime)
	}
	if r.addNewCA() {
		return r.phase("every member and API server is restarted to trust both CAs")
	}
	if r.awaitsRestarts() {
		return Rotation{AwaitsRestarts: true}, nil
	}
	if r.reissue() {
		return r.phase("the old CA is dropped, and every member and API server is restarted")
	}
	if r.dropOldCA() {
		return r.phase("every member and API server is restarted to trust the new CA alone")
	}
	return r.end(), nil
}

type rotation struct {
	*writer
	layout
	members []*spec.Member
}

func (r rotation) check() error {
	for _, c := range r.Observed.Clusters {
		if err := cmp.Or(c.CheckSplit(), c.CheckLogin()); err != nil {
			return err
		}
	}
	switch {
	case !r.Want.PKI.Managed:
		return errors.New("cert_management is none, so the CA is yours to replace")
	case len(r.members) == 0:
		return errors.New("there is no cluster yet; `etcdspray apply` creates one")
	case len(r.Observed.Main().Unlisted(r.Want.Main())) > 0:
		return errors.New("the cluster has members that the inventory does not list, and they would be locked out; remove them first")
	}
	return nil
}

func (r rotation) phase(then string) (Rotation, error) {
	var next Rotation
	next.Plan.Add(r.tasks()...)
	next.Then = then
	return next, errors.Join(r.errs...)
}

func (r rotation) hostOf(m *spec.Member) *host.Host { return r.Observed.Main().On(m.Host.Name).Host }

// begin makes the new CA, once it is clear that the restarts to come are possible.
func (r rotation) begin(allowDowntime bool) (Rotation, error) {
	const restarts = "a rotation restarts every member twice"
	switch voters, healthy := r.Observed.Main().Count(); {
	case (voters == 0 || healthy < voters) && r.allMembersRun():
		return r.awaitHealth(), nil
	case voters == 0:
		return Rotation{}, errors.New(restarts + ", and none answers; see `etcdspray status`")
	case healthy < voters:
		return Rotation{}, fmt.Errorf("%s, and only %d of %d are healthy; `etcdspray status` says how to repair the others",
			restarts, healthy, voters)
	case healthy-1 < client.Quorum(voters) && !allowDowntime:
		return Rotation{}, fmt.Errorf("%s, which costs quorum with fewer than three; %w", restarts, solver.ErrDowntime)
	}
	next, err := pki.NewAuthority(trust.Name, r.Want.PKI.KeyBits, r.Want.PKI.Validity)
	if err != nil {
		return Rotation{}, err
	}
	for _, m := range r.members {
		r.put(r.hostOf(m), trust.NextCAFile(m.Host.Certs.Dir), "is the new CA", known(slices.Concat(next.Cert, next.Key)))
	}
	return r.phase("the new CA is trusted beside the old, every certificate is reissued under it, and the old CA is dropped; " +
		"members and API servers restart twice, one at a time")
}

func (r rotation) allMembersRun() bool {
	return !slices.ContainsFunc(r.members, func(m *spec.Member) bool { return r.Observed.Main().On(m.Host.Name).Running == nil })
}

// awaitHealth is for members that have just started: they answer nobody until they have compared their data and have a leader.
func (r rotation) awaitHealth() Rotation {
	main := r.Observed.Main()
	wait := main.On(r.members[0].Host.Name).Task("await-health", "wait until every member is healthy")
	wait.Verify = main.Client().AwaitAllHealthy(time.Minute)
	var next Rotation
	next.Plan.Add(wait)
	next.Then = "the rotation begins"
	return next
}

// addNewCA, reissue and dropOldCA each report whether they have any file to write.
func (r rotation) addNewCA() bool {
	next := r.Trust.Next.Certificate
	for _, ca := range r.cas {
		if have := pki.Certificates(ca.Host.Files[ca.Cert]); !trust.Contains(have, next) {
			r.replaceCA(ca, "gains the new CA", known(pki.Encode(append(have, next)...)))
		}
	}
	return len(r.files) > 0
}

func (r rotation) reissue() bool {
	for _, lf := range r.leaves {
		r.repairLeaf(lf, []*x509.Certificate{r.Trust.Next.Certificate}, r.Trust.Next)
	}
	return len(r.files) > 0
}

func (r rotation) dropOldCA() bool {
	next := r.Trust.Next
	for _, ca := range r.cas {
		if len(pki.Certificates(ca.Host.Files[ca.Cert])) > 1 {
			r.replaceCA(ca, "loses the old CA", known(pki.Encode(next.Certificate)))
		}
		if ca.Key != "" && !ca.Stored().Fits(next.Certificate) {
			r.put(ca.Host, ca.Key, "becomes the new CA's key", next.Key)
		}
	}
	return len(r.files) > 0
}

func (r rotation) awaitsRestarts() bool {
	return slices.ContainsFunc(r.Observed.Hosts, func(h *host.Host) bool {
		needsRestart := func(s *instance.State) bool { return s.NeedsRestart }
		return h.Exists(host.RestartMarker(host.APIServer)) || slices.ContainsFunc(r.Observed.On(h), needsRestart)
	})
}

func (r rotation) end() Rotation {
	final := trust.Trust{Bundle: []*x509.Certificate{r.Trust.Next.Certificate}}
	var all []tasks.Task
	for _, m := range r.members {
		h := r.hostOf(m)
		if m.Host.Type != spec.TypeKubeadm {
			all = append(all, TrustStoreTasks(h, final)...)
		}
		all = append(all, h.Task("etcd.end-rotation", "end the rotation", h.Remove(trust.NextCAFile(m.Host.Certs.Dir))))
	}
	var last Rotation
	last.Plan.Add(all...)
	if r.Want.PKI.Workers {
		last.Warnf("the network plugin may hold copies of the old certificates, in a Secret or in memory; give it the new ones")
	}
	return last
}
