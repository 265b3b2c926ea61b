package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// withPruning puts the removal of unlisted nodes before or after a round of apply. Dead ones go first, since their members
// would keep new ones from joining. The others go last, when the nodes that take their pods are there.
func (a *application) withPruning(ctx context.Context, v *view, rest Proposal, restErr error) (Proposal, error) {
	if v.observeNodes(ctx); v.nodesErr != nil && len(rest.Plan) == 0 {
		return rest, cmp.Or(restErr, v.nodesErr)
	}
	if v.unlistedNodes() == nil {
		return rest, restErr
	}
	for _, name := range slices.Concat(v.source.Roles().ControlPlane, v.source.Roles().Workers) {
		if !a.host(name).Reachable() && !v.isNode(name) {
			return Proposal{}, fmt.Errorf("--prune-nodes cannot tell which node is on %s, which this run has not reached; "+
				"name the one to go with `etcdspray node remove`", name)
		}
	}
	var all, dead []leaver
	for _, name := range v.unlistedNodes() {
		l := leaver{host: a.hostNamed(v.source, name), node: v.nodes.Nodes[name]}
		// A listed host that has joined anew under another name stays, and only its old node goes.
		if v.want.Kubernetes.HasNode(l.host) {
			l.host = ""
		}
		if all = append(all, l); !l.node.Reports() {
			dead = append(dead, l)
		}
	}
	if err := v.checkOurs(); err != nil || dead == nil && restErr != nil {
		return Proposal{}, cmp.Or(err, restErr)
	}
	if dead == nil && len(rest.Plan) > 0 {
		rest.Then = strings.Join(v.unlistedNodes(), ", ") + " will be drained and removed"
		return rest, nil
	}
	if dead != nil {
		all = dead
	}
	proposal, err := a.planRemoval(ctx, v, all)
	proposal.Then = "the rest of the inventory is applied"
	return proposal, err
}
