//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"

	"github.com/etcdspray/etcdspray/internal/e2e/history"
	"github.com/etcdspray/etcdspray/internal/lab"
)

// operation is a job that the trials disturb, again and again on one cluster.
type operation struct {
	name  string
	hosts []lab.Flavour
	// mostMembers is how many of the first hosts may have one.
	mostMembers int
	// setUp builds the cluster, next prepares a job and gives its command, and isDone, if set, checks what is particular to it.
	setUp  func(t *trial)
	next   func(t *trial) (args string)
	isDone func(t *trial)
	// variants is the number of jobs that take turns, such as out and in, if there are several.
	variants int
	// effect is what the job does to the history, if anything.
	effect history.Kind
	// rolling tells that the job restarts members in turn, and isOneWay that each job takes a new cluster.
	rolling, isOneWay, startsEmpty, changesType, takesNoLock bool
	// startsNoMember is for a job that rightly refuses until the members that a fault has stopped are back by themselves.
	startsNoMember bool
}

// spareGroup keeps a host in the inventory after it has lost its role.
const spareGroup = "spare"

func etcdOperations() []operation {
	withAPIServer := func(members int) []lab.Flavour { return append(lab.Hosts(members, lab.Bare), lab.Kubernetes) }
	all := []operation{
		{name: "deploy", next: nextDeployment, startsEmpty: true},
		{name: "reconfigure", next: nextSetting, rolling: true},
		{name: "scale", next: nextMembers, variants: 2, hosts: withAPIServer(4), mostMembers: 4},
		{name: "upgrade", next: nextVersion, variants: 2, rolling: true},
		{
			name: "migrate", next: nextType, variants: len(types), rolling: true, changesType: true,
			hosts: lab.Hosts(3, lab.Docker|lab.Kubernetes), mostMembers: 3,
		},
		{name: "rotate-ca", next: func(*trial) string { return "certs rotate-ca --diff" }},
		{name: "restore", next: nextRestore, effect: history.Restore, hosts: withAPIServer(3), mostMembers: 3},
		{name: "s3-backup", next: nextUpload, isDone: bucketIsSound, takesNoLock: true, startsNoMember: true},
	}
	for i, op := range all {
		if op.hosts == nil {
			op.hosts, op.mostMembers = lab.Hosts(3, lab.Bare), 3
		}
		op.setUp = func(t *trial) { t.deployWithAPIServers(op.mostMembers) }
		all[i] = op
	}
	return all
}

// deployWithAPIServers gives the first hosts a member, and the others an API server.
func (t *trial) deployWithAPIServers(members int) {
	t.setEtcd(t.hosts[:members]...)
	for _, h := range t.hosts[members:] {
		t.groups["kube_control_plane"] = append(t.servers(), h)
		t.hostVars[h] = "container_manager=containerd"
	}
	t.ok("apply")
}

func nextDeployment(t *trial) string {
	t.recording.around(history.Restore, func() int { return t.ok("reset --yes").code })
	t.eachHost("rm -f /usr/local/bin/etcd*")
	return "apply --diff"
}

func nextSetting(t *trial) string {
	t.vars["etcd_snapshot_count"] = fmt.Sprint(1000 + t.number())
	return "apply --diff"
}

func nextMembers(t *trial) string {
	members := slices.Clone(t.hosts[:4])
	t.groups[spareGroup] = nil
	if t.number()%2 == 0 {
		removed := t.number() / 2 % len(members)
		t.groups[spareGroup] = []*lab.Host{t.hosts[removed]}
		members = slices.Delete(members, removed, removed+1)
	}
	t.setEtcd(members...)
	return "apply --prune --diff"
}

const olderEtcd = "3.5.36"

func nextVersion(t *trial) string {
	t.useVersions([]string{olderEtcd, lab.DefaultEtcd}[t.number()%2], "")
	return "apply --allow-downgrade --diff"
}

func nextType(t *trial) string {
	kinds := types
	if t.servers() != nil {
		kinds = types[:2] // type kubeadm would have to be on the control planes
	}
	t.setType(kinds[(t.number()+1)%len(kinds)])
	return "migrate --diff"
}

func nextRestore(t *trial) string {
	_ = os.Remove(t.path("saved.db"))
	t.recording.around(history.Backup, func() int { return t.ok("backup -o saved.db").code })
	return "restore saved.db --yes --diff"
}
