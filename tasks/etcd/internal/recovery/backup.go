package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/trust"
)

// Backup is a verified snapshot of one cluster.
type Backup struct {
	backup.Backup
	Service spec.Service
	// CA, which may be empty, serves if no host has one.
	CA pki.Pair
}

func (b Backup) send(ctx context.Context) io.Reader {
	return io.TeeReader(b.Content(), progress.Count(ctx, "sending", b.Size))
}

// FromBackup restores a snapshot on every reachable member.
func FromBackup(want *spec.Cluster, observed *state.Etcd, request Request, b Backup) (Recovery, error) {
	r, err := newPlanner(want, observed, request).newReplacement(b.Service)
	if err != nil {
		return Recovery{}, err
	}
	if r.members = r.initialMembers(); len(r.members) == 0 {
		return Recovery{}, errors.New("none of the inventory's members is reachable; bring a host back, or list new ones")
	}
	if err := cmp.Or(r.checkBackup(b), r.checkLeftOut()); err != nil {
		return Recovery{}, err
	}
	r.describeBackup(b)
	if err := r.adoptCA(b.CA); err != nil {
		return Recovery{}, err
	}
	if err := r.prepareHosts(); err != nil {
		return Recovery{}, err
	}
	var uploads []tasks.Task
	for _, m := range r.members {
		s := m.Instance
		restore := script.Join(s.MakeDataDir(m.Want), r.restoreFor(m, b.Revision).FromSnapshot(b.Size))
		upload := func(ctx context.Context) error { return s.Host.Feed(ctx, restore, b.send(ctx)) }
		uploads = append(uploads, s.Task("restore", "restore the snapshot beside the data of "+m.Want.Name, upload))
	}
	r.planStop()
	r.planSwap()
	result := r.result()
	result.Prepare.Add(uploads...)
	return result, nil
}

// adoptCA takes the CA of a backup, unless the hosts can sign, or reachable members live under another.
func (p *planner) adoptCA(pair pki.Pair) error {
	if p.Trust.Signer != nil || len(pair.Key) == 0 {
		return nil
	}
	ca, err := pki.ParseAuthority(pair)
	if err != nil {
		return fmt.Errorf("the backup's etcd CA: %w", err)
	}
	if !p.Observed.Exists() || p.Trust.Bundle == nil || trust.Contains(p.Trust.Bundle, ca.Certificate) {
		p.Trust = p.Trust.With(ca)
	}
	return nil
}

// checkFits compares a backup with what the inventory says of a member.
func (b Backup) checkFits(cluster *spec.Cluster, want *spec.Member) error {
	taken, err := spec.ParseVersion(b.ClusterVersion)
	if step := want.Host.Version.Minor - taken.Minor; err == nil && step != 0 && step != 1 {
		return fmt.Errorf("%s is from etcd %d.%d, which %s cannot take over from; set etcd_version to a %[2]d.%[3]d release",
			b.File, taken.Major, taken.Minor, want.Host.Version)
	}
	if b.Label != "" && b.Label != cluster.Label {
		return fmt.Errorf("%s is a backup of the cluster labelled %s, and %s; use that cluster's inventory, or another backup",
			b.File, b.Label, state.DescribeLabel(cluster))
	}
	if quota := state.QuotaIn(want.Settings); quota > 0 && b.Size >= quota {
		return fmt.Errorf("%s holds %d bytes, so under a quota of %d it would take no writes; raise etcd_quota_backend_bytes",
			b.File, b.Size, quota)
	}
	return nil
}

// checkBackup finds all that would otherwise show only once the old cluster has been stopped.
func (r *replacement) checkBackup(b Backup) error {
	if err := b.checkFits(r.Want, r.members[0].Want); err != nil {
		return err
	}
	refuses := func(m state.Member) bool { return !b.Auth.Admits(r.userOn(m), r.Want.Login.Password) }
	if b.Auth != nil && slices.ContainsFunc(r.members, refuses) {
		return fmt.Errorf("%s has etcd's own authentication on, which would refuse etcdspray; %s", b.File, state.FixLogin)
	}
	if b.Auth == nil && r.old.HasQuorum() {
		return r.old.CheckLogin()
	}
	return nil
}

// userOn is whom a restored member will take us for.
func (r *replacement) userOn(m state.Member) string {
	if admin := pki.Certificates(m.Instance.Host.Files[m.Want.Host.Certs.Admin.Cert]); r.Want.Login.User == "" && admin != nil {
		return admin[0].Subject.CommonName
	}
	return r.Want.Login.User
}

// describeBackup sets the snapshot beside the cluster that it is to replace.
func (r *replacement) describeBackup(b Backup) {
	age := max(0, time.Since(b.Created)).Round(time.Second)
	r.Notef("the snapshot: cluster %s, revision %d, taken %s (%s ago)",
		cmp.Or(b.ClusterID, "unknown"), b.Revision, b.Created.UTC().Format(time.DateTime+" MST"), age)
	if r.old.ClusterID == 0 {
		r.Notef("the live cluster: no member answers")
		return
	}
	live := client.Hex(r.old.ClusterID)
	r.Notef("the live cluster: cluster %s, revision %d; all that was written after the snapshot will be lost",
		live, r.old.HighestRevision())
	switch b.ClusterID {
	case live:
	case "":
		r.Notef("%s has no metadata, so nothing shows that it is of this cluster", b.File)
	default:
		r.Notef("the snapshot is of another cluster than the live one; " +
			"that is right only if this cluster has been restored or rebuilt since")
	}
}
