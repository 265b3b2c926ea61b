package recovery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/tasks/etcd/internal/client"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/state"
)

// oldQuorum is that of the cluster which is being replaced. With no member list, the inventory is all there is to go by.
func (r *replacement) oldQuorum() int {
	voters, _ := r.old.Count()
	return client.Quorum(cmp.Or(voters, len(r.wanted.InitialMembers())))
}

// checkLeftOut refuses to start a second cluster beside one that may live on. A host that refuses our login is not dead for that.
func (r *replacement) checkLeftOut() error {
	var alive []string
	for _, m := range r.leftOut {
		if r.mayBeAlive(m) {
			alive = append(alive, m.Name)
		}
	}
	if len(alive) < r.oldQuorum() {
		return nil
	}
	return fmt.Errorf("%s cannot be stopped from here, and could have quorum among themselves, so a restore would leave two clusters; "+
		"make their hosts reachable or, if they are off for good, take them out of the inventory", strings.Join(alive, " and "))
}

func (r *replacement) mayBeAlive(m state.Member) bool {
	if m.Listed == nil {
		return len(r.old.Members) == 0 && !m.Want.Bootstrap
	}
	mayBeOnListedHost := m.Instance != nil || r.old.UnmatchedHost(r.wanted) != ""
	return !m.Listed.IsLearner && (mayBeOnListedHost || m.Listed.Status != nil)
}

// planLeftOutCheck dials the peer ports of the members that this run cannot stop, which answer even where their client ports do not.
func (r *replacement) planLeftOutCheck() {
	from := r.members[0].Instance
	peers := r.leftOutPeers(from)
	if len(peers) < r.oldQuorum() {
		return
	}
	credentials := r.Trust.CredentialsFor(from)
	task := from.Task("check-left-out", "check that the members left out of "+r.wanted.Name+" are off")
	task.Prepare = func(ctx context.Context) error {
		var running []string
		for peerURL, name := range peers {
			if credentials.DialPeer(ctx, from.Host, peerURL) == nil {
				running = append(running, name)
			}
		}
		if len(running) < r.oldQuorum() {
			return nil
		}
		slices.Sort(running)
		return fmt.Errorf("%s still run, and are enough for quorum, so a restore would leave two clusters; "+
			"stop them, or make their hosts reachable", strings.Join(running, " and "))
	}
	r.Add(task)
}

// leftOutPeers maps a peer URL of each to its name. Of a host without ip, only the list that a member last started with tells.
func (r *replacement) leftOutPeers(from *instance.State) map[string]string {
	names := map[string]string{}
	for _, m := range r.leftOut {
		if urls := m.Peer().URLs; len(urls) > 0 {
			names[urls[0]] = m.Name
		}
	}
	if len(names) == len(r.leftOut) {
		return names
	}
	for _, entry := range from.Settings().List("initial-cluster") {
		name, peerURL, _ := strings.Cut(entry, "=")
		if names[peerURL] == "" && r.old.FindInstance(isNamed(name)) == nil {
			names[peerURL] = name
		}
	}
	return names
}

func isNamed(member string) func(*instance.State) bool {
	return func(s *instance.State) bool { return s.Settings()["name"] == member }
}
