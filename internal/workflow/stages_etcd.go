package workflow

import (
	"strings"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

func (r *round) etcdRequest() etcd.Request {
	return etcd.Request{
		Store: r.Store, Clients: r.controlPlane.EtcdClients(r.want), Stamp: r.stamp,
		ClientsOnly: !r.Etcd, Prune: r.Prune, Remove: r.Remove, Replace: r.Replace, AllowDowntime: r.AllowDowntime,
		CertificatesOnly: r.certificatesOnly, Renew: r.renew, Recovering: r.recovering, Reinstalled: r.emptyNewNodes(),
	}
}

// compareEtcd works out all of etcd's change, whose parts the later stages put in their places.
func compareEtcd(r *round) error {
	return r.takeChange(etcd.PlanApply(r.want, r.etcd, r.etcdRequest()))
}

// compareCA is compareEtcd for the next phase of a rotation.
func compareCA(r *round) error {
	return r.takeChange(etcd.PlanRotation(r.want, r.etcd, r.etcdRequest()))
}

func (r *round) takeChange(change etcd.Change, err error) error {
	r.etcdChange = change
	r.needKubelet = change.NeedKubelet
	r.Merge(change.Remarks)
	return err
}

func growAndRollEtcd(r *round) error {
	r.Plan.Append(r.etcdChange.Prepare)
	for _, phase := range r.etcdChange.Interim {
		r.Plan.Append(phase.Plan)
		if err := r.rewire(phase.Storage); err != nil {
			return err
		}
	}
	r.Plan.Append(r.etcdChange.Grow)
	return nil
}

func shrinkEtcd(r *round) error {
	r.Plan.Append(r.etcdChange.Shrink)
	return nil
}

// stopIfEtcdIsUnfinished leaves Kubernetes to the next round if etcd must be observed again first, as after it had no quorum.
func stopIfEtcdIsUnfinished(r *round) error {
	if r.Then != "" {
		return errRoundEnds
	}
	return nil
}

// finishRemovals comes after all else on a host that has left, since no later run looks at that host.
func finishRemovals(r *round) error {
	r.Plan.Append(r.etcdChange.Finish)
	return nil
}

func reportUnlistedMembers(r *round) error {
	if unlisted := r.etcd.Unlisted(r.want); unlisted != nil && !r.Prune && !r.isTargeted() {
		r.leftOut = append(r.leftOut, "the inventory does not list the members "+strings.Join(unlisted, ", ")+"; --prune removes them")
	}
	return nil
}

// compareRestore works out all of etcd's part of a restore, whose plans the later stages put in their places.
func compareRestore(r *round) (err error) {
	if r.restore.FromMember == "" {
		ca := pki.Pair{Cert: []byte(r.keys.EtcdCA), Key: []byte(r.keys.EtcdCAKey)}
		from := etcd.Backup{Backup: r.restore.Backup, Service: r.restore.Services[0], CA: ca}
		r.recovery, err = etcd.PlanRestore(r.want, r.etcd, r.etcdRequest(), from)
	} else {
		from := etcd.Survivor{Name: r.restore.FromMember, Services: r.restore.Services, DiscardNewer: r.restore.DiscardNewer}
		r.recovery, err = etcd.PlanRecovery(r.want, r.etcd, r.etcdRequest(), from)
	}
	r.needKubelet = r.recovery.NeedKubelet
	r.Merge(r.recovery.Remarks)
	return err
}

func prepareRestore(r *round) error {
	r.Plan.Append(r.recovery.Prepare)
	return nil
}

func replaceEtcd(r *round) error {
	r.Plan.Append(r.recovery.Replace)
	return nil
}

func defragmentEtcd(r *round) error {
	result, err := etcd.PlanDefrag(r.want, r.etcd, r.etcdRequest())
	r.Add(result)
	return err
}

func resetEtcd(r *round) error {
	plan, err := etcd.PlanReset(r.want, r.etcd, r.etcdRequest())
	r.Plan.Append(plan)
	return err
}
