package workflow

import (
	"errors"
	"slices"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/preflight"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/addons"
	"github.com/etcdspray/etcdspray/tasks/etcd"
	"github.com/etcdspray/etcdspray/tasks/loadbalancer"
)

// A stage adds its part to a round's plan. It changes neither the hosts nor what was observed of them.
type stage func(*round) error

// Each command is one list of stages, in the order in which their tasks run. After the last task, the hosts are observed
// and planned for again, and the command fails if anything is left; see converge.
var (
	applyStages = []stage{
		checkInventory,
		fitBundle,
		findNewNodes,
		compareEtcd,
		checkNewHosts,
		compareLoadBalancers,
		compareAddons,
		prepareSystems,
		prepareNodes,
		fetchImages,
		growAndRollEtcd,
		rewireAPIServers,
		shrinkEtcd,
		stopIfEtcdIsUnfinished,
		awaitAPIAfterDowntime,
		compareSettings,
		fetchForSettings,
		changeControlPlanes,
		changeNodes,
		awaitAPIForNewNodes,
		awaitOldKubelets,
		joinNewNodes,
		scheduleRenewals,
		runLoadBalancers,
		changeKubeProxy,
		installAddons,
		forgetSettings,
		stopIdleKubelets,
		finishRemovals,
		dropFinalWait,
		copyKubeconfig,
		returnWhenAPIIsUp,
		reportKubernetes,
		reportUnlistedMembers,
		reportUnlistedNodes,
	}
	upgradeStages = []stage{
		checkInventory,
		checkVersions,
		compareAddons,
		compareSettings,
		fetchImages,
		fetchForSettings,
		checkHealthAndTakeSnapshot,
		changeControlPlanes,
		changeNodes,
		scheduleRenewals,
		changeKubeProxy,
		installAddons,
		forgetSettings,
		reportKubernetes,
		reportAbsentNodes,
	}
	removeStages = []stage{
		checkInventory,
		checkLeavers,
		compareEtcdWithoutLeavers,
		findEndpointToMove,
		compareLoadBalancers,
		fetchImages,
		runLoadBalancers,
		moveEndpoint,
		drainLeavers,
		growAndRollEtcd,
		rewireAPIServers,
		stopLeavingAPIServers,
		shrinkEtcd,
		resetLeavers,
		finishRemovals,
		deleteLeavers,
	}
	adoptStages = []stage{
		checkInventory,
		compareSettings,
		adoptCluster,
	}
	renewStages = []stage{
		checkInventory,
		compareEtcd,
		prepareNodes,
		growAndRollEtcd,
		rewireAPIServers,
		shrinkEtcd,
		finishRemovals,
		stopIfEtcdIsUnfinished,
		awaitAPIAfterDowntime,
		renewKubernetes,
		dropFinalWait,
	}
	rotateStages = []stage{
		checkInventory,
		compareCA,
		prepareNodes,
		growAndRollEtcd,
		rewireAPIServers,
		shrinkEtcd,
		finishRemovals,
	}
	// A restore goes on with applyStages in its next round.
	restoreStages = []stage{
		checkInventory,
		compareRestore,
		restoreKubernetesKeys,
		prepareSystems,
		prepareNodes,
		prepareRestore,
		stopAPIServers,
		replaceEtcd,
	}
	defragStages = []stage{
		defragmentEtcd,
	}
	resetStages = []stage{
		stopOwnAPIServers,
		resetEtcd,
		resetNodes,
	}
)

// round is one look at the hosts, and the plan that the stages build from it.
type round struct {
	*Session
	view
	request
	tasks.Result

	// The fields below pass from one stage to a later one.
	newNodes       []*host.Host
	needKubelet    []*host.Host
	checked        []*preflight.Host
	etcdChange     etcd.Change
	recovery       etcd.Recovery
	balancerChange loadbalancer.Change
	addonChange    addons.Change
	settings       settingsChange
	// stepsToWait is the plan's length with the wait for the API after etcd's downtime, or 0.
	stepsToWait int
	// fromEndpoint is the address of a control plane that leaves and that the nodes depend on, and toEndpoint takes its place.
	fromEndpoint, toEndpoint string
	endpointPlan             tasks.Plan
	advice                   []string
	// leftOut holds what differs, and has been warned of elsewhere.
	leftOut []string
}

// request is what the user has asked of a round.
type request struct {
	Change
	// workers are those that the cluster does not have yet.
	workers []*host.Host
	// certificatesOnly, renew and renewKubernetes are for the subcommands of certs.
	certificatesOnly, renew, renewKubernetes bool
	upgrade                                  bool
	leavers                                  []leaver
	// recovering is set from a restore to the end of its command.
	recovering bool
	restore    Restore
	keys       backup.Keys
}

// errRoundEnds skips the remaining stages.
var errRoundEnds = errors.New("the round ends")

// plan runs stages. A dry run shows a plan that needs --allow-downtime, and says so, where a real one would refuse.
func (s *Session) plan(v *view, req request, stages []stage) (Proposal, error) {
	proposal, err := s.runStages(v, req, stages)
	if !s.isDryRun() || !errors.Is(err, etcd.ErrDowntime) {
		return proposal, err
	}
	reason := err.Error()
	req.AllowDowntime = true
	proposal, err = s.runStages(v, req, stages)
	proposal.Needs = append(proposal.Needs, "--allow-downtime")
	proposal.Notes = append(proposal.Notes, reason)
	return proposal, err
}

func (s *Session) runStages(v *view, req request, stages []stage) (Proposal, error) {
	r := &round{Session: s, view: *v, request: req}
	for _, stage := range stages {
		if err := stage(r); errors.Is(err, errRoundEnds) {
			break
		} else if err != nil {
			return Proposal{}, err
		}
	}
	if err := checkHosts(r); err != nil {
		return Proposal{}, err
	}
	for _, warning := range r.Warnings {
		s.Warn(warning)
	}
	return Proposal{
		Plan: r.Plan.Numbered(), Then: r.Then, Notes: r.Notes,
		Live:    v.etcd.Exists() || v.controlPlane.Exists(),
		LeftOut: slices.Concat(r.Faults, r.Warnings, r.leftOut),

		faults: r.Faults, slow: v.awaitsAPI(),
		advice: r.advice, newMembers: r.etcdChange.Joined, checked: r.checked,
	}, nil
}
