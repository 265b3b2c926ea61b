package deprecations

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/inventory"
)

const (
	allGroup  = "all"
	etcdGroup = "etcd"

	kubeadmEnabledRule = "etcd-kubeadm-enabled"
	runtimeVar         = "container_manager"
)

// checkType applies the rules about etcd_kubeadm_enabled, and about where the type is set.
func (c *checker) checkType() {
	if c.byName[kubeadmEnabledVar] == nil && c.byName[typeVar] == nil {
		return
	}
	types := c.hostTypes()
	byKubeadmEnabled := map[*inventory.Definition][]hostType{}
	for _, t := range types {
		byKubeadmEnabled[t.kubeadmEnabled] = append(byKubeadmEnabled[t.kubeadmEnabled], t)
	}
	for _, d := range c.byName[kubeadmEnabledVar] {
		c.checkKubeadmEnabled(d, byKubeadmEnabled[d], types)
	}
	c.checkConflict(types)
	if !c.checkSplit(types) {
		c.checkScope(byKubeadmEnabled[nil], len(types) == 0)
	}
	c.checkRuntime(types)
}

func (c *checker) checkConflict(types []hostType) {
	i := slices.IndexFunc(types, func(t hostType) bool { return t.kubeadmEnabled != nil && t.value != "" && !t.kubeadm() })
	if i < 0 {
		return
	}
	t := types[i]
	found := c.at(t.kubeadmEnabled, c.rules.ByID["etcd-type-conflict"], fmt.Sprintf(
		"%s asks for the type kubeadm, but -e sets %s: %s.", kubeadmEnabledVar, typeVar, t))
	found.Severity = Error
	c.report(found)
}

// checkSplit reports whether hosts disagree on who runs etcd.
func (c *checker) checkSplit(types []hostType) bool {
	yes := slices.IndexFunc(types, hostType.kubeadm)
	no := slices.IndexFunc(types, func(t hostType) bool { return t.value != "" && !t.kubeadm() })
	if yes < 0 || no < 0 {
		return false
	}
	cause := types[yes].from
	if cause == nil || forAll(cause) {
		cause = cmp.Or(types[no].from, cause)
	}
	found := c.at(cause, c.rules.ByID["split-scope"], fmt.Sprintf("Hosts disagree on %s: %s, but %s.", typeVar, types[no], types[yes]))
	found.Severity, found.Hosts = Error, nil
	for _, t := range types {
		found.Hosts = append(found.Hosts, t.host)
	}
	c.report(found)
	return true
}

func forAll(d *inventory.Definition) bool {
	return d.Scope == inventory.ScopeGroup && d.Owner == allGroup
}

// checkScope looks at where the type is set, for the hosts on which etcd_kubeadm_enabled is not true.
func (c *checker) checkScope(types []hostType, noHosts bool) {
	rule := c.rules.ByID["etcd-type-scope"]
	hides := map[*inventory.Definition]*inventory.Definition{} // each winner, and the kubeadm below it
	for _, t := range types {
		if t.typeDefinition == nil || t.typeDefinition.Scope == inventory.ScopeExtra {
			continue
		}
		hides[t.typeDefinition] = cmp.Or(hides[t.typeDefinition], c.hiddenKubeadm(t))
	}
	for _, d := range c.byName[typeVar] {
		hidden, wins := hides[d]
		switch {
		case hidden != nil:
			c.report(c.at(d, rule, fmt.Sprintf("This %s overrides the type kubeadm at %s.", typeVar, hidden.Pos)))
		case d.Scope == inventory.ScopeGroup && d.Owner == etcdGroup && (wins || noHosts):
			found := c.at(d, rule, fmt.Sprintf("Only the hosts in etcd see this %s.", typeVar))
			found.Severity, found.remedy = Info, (*fixer).moveTypeToAll
			c.report(found)
		}
	}
}

func (c *checker) hiddenKubeadm(t hostType) *inventory.Definition {
	if t.value == "" || t.kubeadm() {
		return nil
	}
	for _, d := range c.view.DefinitionsOf(t.host, typeVar) {
		if !d.Secret && says(d, kubeadmType) {
			return d
		}
	}
	return nil
}

func (c *checker) checkRuntime(types []hostType) {
	defs := c.byName[runtimeVar]
	i := slices.IndexFunc(defs, func(d *inventory.Definition) bool { return says(d, dockerType) })
	if i < 0 {
		return
	}
	var without []string
	for _, t := range types {
		if t.member && t.value == dockerType && winner(c.view, t.host, runtimeVar) == nil {
			without = append(without, t.host)
		}
	}
	if without != nil {
		problem := fmt.Sprintf("This %s does not apply to the etcd host %s.", runtimeVar, without[0])
		found := c.at(defs[i], c.rules.ByID["etcd-runtime-scope"], problem)
		found.Hosts = without
		c.report(found)
	}
}
