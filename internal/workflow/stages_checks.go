package workflow

import (
	"fmt"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// checkInventory checks the inventory against the live cluster, and warns of what is not an error.
func checkInventory(r *round) error {
	transition := rules.Transition{Replaced: r.Replace, Unlisted: r.etcd.Unlisted(r.want), Asked: []string{}}
	for consent, given := range map[string]bool{
		"prune": r.Prune || r.isTargeted(), "migrate": r.Migrate, "downgrade": r.AllowDowngrade, "restore": r.recovering,
	} {
		if given {
			transition.Asked = append(transition.Asked, consent)
		}
	}
	checks := r.Checks
	checks.Transition = &transition
	_, found := r.source.Validate(checks)
	found = r.source.WithinLimit(found, r.Limit)
	for _, f := range found.Of(deprecations.Warning) {
		r.Warn(rules.Describe(f))
	}
	return found.Err()
}

// checkHosts ends every list of stages. It names the hosts that the plan knows nothing of, and refuses one that a stray file would undo.
func checkHosts(r *round) error {
	for _, h := range r.hosts {
		if !h.Reachable() && h.InScope {
			r.Warnf("%v", h.Err)
		}
	}
	for _, stray := range r.strayManifests() {
		if len(r.Plan) > 0 {
			return fmt.Errorf("%s; %s", stray, fixStrayManifest)
		}
		r.Warnf("%s; %s", stray, fixStrayManifest)
	}
	return nil
}

const fixStrayManifest = "move it out of that folder"

// strayManifests names the files that the kubelet may run in the place of ours, such as a copy that someone kept.
func (s *Session) strayManifests() []string {
	var strays []string
	for _, h := range s.hosts {
		if !h.InScope {
			continue
		}
		for _, name := range []string{spec.MainService.Name, spec.EventsService.Name, host.APIServer} {
			for _, file := range (host.Pod{Host: h, Name: name}).Duplicates() {
				strays = append(strays,
					fmt.Sprintf("%s: %s defines the pod %s too, and the kubelet may run it whatever its name", h.Name, file, name))
			}
		}
	}
	return strays
}
