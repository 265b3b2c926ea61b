package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd/internal/instance"
)

func (r *rollout) planAddLearner(m *member) {
	m.enlist()
	r.plan.Add(r.task(m, "add-learner", "add "+m.Want.Name+" as a learner", r.client.AddLearner(m.Want.PeerURLs)))
}

// catchUpTimeout is how long a learner may go without getting any further.
const catchUpTimeout = 5 * time.Minute

func (r *rollout) planPromote(m *member) {
	peerURLs := m.Want.PeerURLs
	// A learner that an earlier run started may not serve yet, and nobody has dialled it.
	var checkPeers tasks.Action
	if m.planned == nil {
		checkPeers = r.prepare.Trust.CredentialsFor(m.Instance).CheckPeerURLs(m.Want, r.peerHosts(m))
	}
	promote := tasks.Sequence(r.client.AwaitAnswer(peerURLs), checkPeers, r.client.Promote(peerURLs))
	progress := func(ctx context.Context) string {
		size := m.Instance.DatabaseSize(m.Want.DataDir)(ctx)
		if learner := r.client.List(ctx).ByPeerURL(peerURLs); learner != nil && learner.Status != nil {
			return fmt.Sprint(learner.Status.RaftAppliedIndex, size)
		}
		return size
	}
	task := r.task(m, "promote", "promote "+m.Want.Name+" to a voter", func(ctx context.Context) error {
		return tasks.WhileProgressing(ctx, catchUpTimeout, progress, promote)
	})
	task.Verify = r.client.AwaitHealth(peerURLs, instance.FirstStartTimeout)
	r.plan.Add(task)
	r.change.Joined = append(r.change.Joined, m.Name)
}
