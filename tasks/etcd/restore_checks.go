package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// checkBackup finds all that would otherwise show only once the old cluster has been stopped.
func (r *restoration) checkBackup(b backup.Backup) error {
	m := r.occupants[r.targets[0]].want
	r.inherit(r.site(m.Host.Name), m)
	taken, err := spec.ParseVersion(b.ClusterVersion)
	if step := m.Host.Version.Minor - taken.Minor; err == nil && step != 0 && step != 1 {
		return fmt.Errorf("%s is from etcd %d.%d, which %s cannot take over from; set etcd_version to a %[2]d.%[3]d release",
			b.File, taken.Major, taken.Minor, m.Host.Version)
	}
	if b.Label != "" && b.Label != r.want.Label {
		return fmt.Errorf("%s is a backup of the cluster labelled %s, and %s; use that cluster's inventory, or another backup",
			b.File, b.Label, describeLabel(r.want))
	}
	if quota := cmp.Or(quotaIn(m.Settings), defaultQuota); quota > 0 && b.Size >= quota {
		return fmt.Errorf("%s holds %d bytes, so under a quota of %d it would take no writes; raise etcd_quota_backend_bytes", b.File, b.Size, quota)
	}
	if b.Auth != nil && slices.ContainsFunc(r.targets, func(x *seat) bool { return !b.Auth.Admits(r.userOn(x), r.want.Login.Password) }) {
		return fmt.Errorf("%s has etcd's own authentication on, which would refuse etcdspray; %s", b.File, fixLogin)
	}
	if b.Auth == nil && r.hasQuorum() {
		return r.checkLogin()
	}
	return nil
}

// userOn is whom a restored member will take us for.
func (r *restoration) userOn(x *seat) string {
	o := r.occupants[x]
	if admin := pki.Certificates(o.site.host.Files[o.want.Host.Certs.Admin.Cert]); r.want.Login.User == "" && admin != nil {
		return admin[0].Subject.CommonName
	}
	return r.want.Login.User
}

// describeBackup sets the snapshot beside the cluster that it is to replace.
func (r *restoration) describeBackup(b backup.Backup) {
	r.notef("the snapshot: cluster %s, revision %d, taken %s (%s ago)",
		cmp.Or(b.ClusterID, "unknown"), b.Revision, b.Created.UTC().Format(time.DateTime+" MST"), max(0, time.Since(b.Created)).Round(time.Second))
	if r.clusterID == 0 {
		r.notef("the live cluster: no member answers")
		return
	}
	r.notef("the live cluster: cluster %s, revision %d; all that was written after the snapshot will be lost", hexID(r.clusterID), r.highestRevision())
	switch b.ClusterID {
	case hexID(r.clusterID):
	case "":
		r.notef("%s has no metadata, so nothing shows that it is of this cluster", b.File)
	default:
		r.notef("the snapshot is of another cluster than the live one; that is right only if this cluster has been restored or rebuilt since")
	}
}

// oldVoters is the size of the cluster that is being replaced. With no member list, the inventory is all there is to go by.
func (r *restoration) oldVoters() int {
	if voters, _ := r.count(nil); voters > 0 {
		return voters
	}
	return len(r.wanted.Founders())
}

// checkLeftOut refuses to start a second cluster beside one that may live on. A host that refuses our login is not dead for that.
func (r *restoration) checkLeftOut() error {
	var alive []string
	for _, x := range r.leftOut {
		o := r.occupants[x]
		mayBeOnListedHost := o.site != nil || r.unplaced(r.wanted) != ""
		if x.isVoter() && (mayBeOnListedHost || x.running) || len(r.members) == 0 && x.isPermanent() {
			alive = append(alive, x.name)
		}
	}
	if len(alive) < quorum(r.oldVoters()) {
		return nil
	}
	return fmt.Errorf("%s cannot be stopped from here, and could have quorum among themselves, so a restore would leave two clusters; "+
		"make their hosts reachable or, if they are off for good, take them out of the inventory", strings.Join(alive, " and "))
}

// planLeftOutCheck dials the peer ports of the members that this run cannot stop, which answer even where their client ports do not.
func (r *restoration) planLeftOutCheck() {
	from := r.occupants[r.targets[0]].site
	peerURLs := r.leftOutPeers(from)
	if len(peerURLs) < quorum(r.oldVoters()) {
		return
	}
	credentials := r.trust.credentialsFor(from)
	task := from.host.Task("check that the members left out of " + r.service.Name + " are off")
	task.Prepare = func(ctx context.Context) error {
		var running []string
		for peerURL, name := range peerURLs {
			if credentials.handshake(ctx, from.host, peerURL, false) == nil {
				running = append(running, name)
			}
		}
		if slices.Sort(running); len(running) < quorum(r.oldVoters()) {
			return nil
		}
		return errors.New(strings.Join(running, " and ") + " still run, and are enough for quorum, so a restore would leave two clusters; " +
			"stop them, or make their hosts reachable")
	}
	r.setup = append(r.setup, task)
}

// leftOutPeers maps a peer URL of each to its name. Of a host without ip, only the list that a member last started with tells.
func (r *restoration) leftOutPeers(from *site) map[string]string {
	names := map[string]string{}
	for _, x := range r.leftOut {
		if urls := r.occupants[x].peer().URLs; len(urls) > 0 {
			names[urls[0]] = x.name
		}
	}
	if len(names) == len(r.leftOut) {
		return names
	}
	for _, entry := range from.settings().List("initial-cluster") {
		name, peerURL, _ := strings.Cut(entry, "=")
		if names[peerURL] == "" && !slices.ContainsFunc(r.sites, func(s *site) bool { return s.settings()["name"] == name }) {
			names[peerURL] = name
		}
	}
	return names
}

// replacedScript records the old cluster's ID while some of its members are still out there. See choose.
func (r *restoration) replacedScript(s *site) string {
	id := r.clusterID
	if s.wal != nil {
		id = s.wal.clusterID
	}
	if len(r.leftOut) == 0 {
		return host.Sh("rm -f %s\n", s.marker(replaced))
	}
	if id == 0 || s.marked(restoring) {
		return ""
	}
	return host.Sh("echo %s >%s\n", hexID(id), s.marker(replaced))
}
