package deprecations

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory"
)

const (
	allGroup  = "all"
	etcdGroup = "etcd"

	switchRule = "etcd-kubeadm-enabled"
	runtimeVar = "container_manager"
)

// A hostType is the deployment type as one host sees it.
type hostType struct {
	host   string
	member bool // of the group etcd
	// value is "" if it cannot be told; from is where it comes from, nil for the default.
	value  string
	from   *inventory.Definition
	secret bool
	// typed is the winning definition of the type, and switched that of the switch if it is on.
	typed, switched *inventory.Definition
}

func (t hostType) kubeadm() bool { return t.value == kubeadmType }

func (t hostType) String() string {
	switch {
	case t.from == nil:
		return fmt.Sprintf("%s sees %s (the default)", t.host, t.value)
	case t.secret:
		return fmt.Sprintf("%s sees a vaulted value (%s)", t.host, t.from.Pos)
	}
	return fmt.Sprintf("%s sees %s (%s)", t.host, t.value, t.from.Pos)
}

// clusterHosts lists the hosts that care about the type, and says which are members of etcd.
func clusterHosts(view *inventory.Inventory) (hosts []string, member map[string]bool) {
	member = map[string]bool{}
	for _, group := range []string{etcdGroup, "k8s_cluster"} {
		for _, host := range view.Group(group) {
			if _, seen := member[host]; !seen {
				member[host] = group == etcdGroup
				hosts = append(hosts, host)
			}
		}
	}
	return hosts, member
}

func (c *checker) hostTypes() []hostType {
	hosts, member := clusterHosts(c.view)
	types := make([]hostType, len(hosts))
	for i, host := range hosts {
		types[i] = c.typeOf(host)
		types[i].member = member[host]
	}
	return types
}

func (c *checker) typeOf(host string) hostType {
	t := hostType{host: host, typed: winner(c.view, host, typeVar)}
	value, on, err := mappedType(c.view, c.Vars, host)
	t.switched = value.Definition
	switch {
	case err != nil:
		return t
	case on && (t.typed == nil || t.typed.Scope != inventory.ScopeExtra):
		t.from = t.switched
	case t.typed == nil:
		value.Data = defaultType
	default:
		t.from = t.typed
		value, _, _ = c.Vars.Lookup(host, typeVar) // whoever deploys the type reports the error
	}
	t.value, _ = value.Data.(string)
	t.secret = value.Secret
	return t
}

// checkType applies the rules about the old switch, and about where the type is set.
func (c *checker) checkType() {
	if c.byName[switchVar] == nil && c.byName[typeVar] == nil {
		return
	}
	types := c.hostTypes()
	bySwitch := map[*inventory.Definition][]hostType{}
	for _, t := range types {
		bySwitch[t.switched] = append(bySwitch[t.switched], t)
	}
	for _, d := range c.byName[switchVar] {
		c.checkSwitch(d, bySwitch[d])
	}
	c.checkConflict(types)
	if !c.checkSplit(types) {
		c.checkScope(bySwitch[nil], len(types) == 0)
	}
	c.checkRuntime(types)
}

// checkSwitch reports one definition of the switch; on lists the hosts where it decides the type.
func (c *checker) checkSwitch(d *inventory.Definition, on []hostType) {
	rule := c.rules.ByID[switchRule]
	found := c.at(d, rule, c.effect(rule, switchVar))
	found.Severity = Warning // v2.28 refuses it at any value
	found.remedy = (*fixer).retireSwitch
	value, literal := d.Literal()
	isOn, valid := truth(value)
	switch {
	case d.Secret:
		found.Message += " When true, it outranks the inventory's " + typeVar + "."
	case len(on) > 0:
		found.Message += fmt.Sprintf(" etcdspray takes the switch at %s for the type kubeadm%s.", d.Pos, outranked(on))
	case !valid:
		found.Message += " It is neither true nor false."
	case literal && !isOn:
		found.Message += " The switch is off, and obsolete."
		found.Replacement = typeVar
		if text, _ := value.(string); text != "" {
			found.Message += fmt.Sprintf(" Kubespray v2.19-v2.27 read this %s as true, since it is text and not a boolean:"+
				" if they ran here, check whether etcd is a static pod.", text)
		}
	}
	c.report(found)
}

// outranked names the definitions of the type that the switch wins over.
func outranked(types []hostType) string {
	const most = 3
	var losers []string
	for _, t := range types {
		if t.typed == nil || t.from != t.switched || says(t.typed, kubeadmType) || len(losers) == most {
			continue
		}
		loser := fmt.Sprintf("%s at %s", strings.TrimSuffix(typeVar+": "+t.typed.Text, ": "), t.typed.Pos)
		if !slices.Contains(losers, loser) {
			losers = append(losers, loser)
		}
	}
	if losers == nil {
		return ""
	}
	return ", which wins over " + strings.Join(losers, " and ")
}

func (c *checker) checkConflict(types []hostType) {
	i := slices.IndexFunc(types, func(t hostType) bool { return t.switched != nil && t.value != "" && !t.kubeadm() })
	if i < 0 {
		return
	}
	t := types[i]
	found := c.at(t.switched, c.rules.ByID["etcd-type-conflict"], fmt.Sprintf(
		"%s asks for the type kubeadm, but an extra variable sets %s: %s.", switchVar, typeVar, t))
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
	blamed := types[yes].from
	if blamed == nil || forAll(blamed) {
		blamed = cmp.Or(types[no].from, blamed)
	}
	found := c.at(blamed, c.rules.ByID["split-scope"], fmt.Sprintf("Hosts disagree on %s: %s, but %s.", typeVar, types[no], types[yes]))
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

// checkScope looks at where the type is set, for the hosts on which no switch is on.
func (c *checker) checkScope(types []hostType, noHosts bool) {
	rule := c.rules.ByID["etcd-type-scope"]
	hides := map[*inventory.Definition]*inventory.Definition{} // each winner, and the kubeadm below it
	for _, t := range types {
		if t.typed == nil || t.typed.Scope == inventory.ScopeExtra {
			continue
		}
		hides[t.typed] = cmp.Or(hides[t.typed], c.hiddenKubeadm(t))
	}
	for _, d := range c.byName[typeVar] {
		hidden, wins := hides[d]
		switch {
		case hidden != nil:
			c.report(c.at(d, rule, fmt.Sprintf("This %s overrides the type kubeadm at %s.", typeVar, hidden.Pos)))
		case d.Scope == inventory.ScopeGroup && d.Owner == etcdGroup && (wins || noHosts):
			found := c.at(d, rule, fmt.Sprintf("Only the hosts in etcd see this %s.", typeVar))
			found.Severity, found.remedy = Info, (*fixer).settleType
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
		found := c.at(defs[i], c.rules.ByID["etcd-runtime-scope"], fmt.Sprintf("This %s does not reach the etcd host %s.", runtimeVar, without[0]))
		found.Hosts = without
		c.report(found)
	}
}
