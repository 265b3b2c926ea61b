package rules

import (
	"cmp"
	"errors"
	"slices"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/inventory"
)

// Transition is what transition rules see in addition to the running members.
type Transition struct {
	// Asked holds what the command line allows: downgrade, migrate, prune, restore.
	Asked []string
	// Unlisted names the live members that the inventory does not ask for.
	Unlisted []string
	// Replaced names the host whose member is being replaced.
	Replaced string
}

// Variables gives rules the variables of the inventory.
type Variables interface {
	// Value is a variable's parsed value on a host. Its Data is nil if the variable is not set.
	Value(host, name string) (inventory.Value, error)
	// Definition is the line that decides a variable on a host, or nil if a default does.
	Definition(host, name string) *inventory.Definition
}

// Input is all that rules can see.
type Input struct {
	Cluster *spec.Cluster
	Running spec.Running
	// Transition is nil when the running cluster is not known.
	Transition *Transition
	Inventory  *inventory.Inventory
	Variables  Variables
	// Hosts are those of etcd and of the control plane.
	Hosts, ControlPlane []string
}

// Check applies the built-in rules, then a team's own.
func Check(in Input, own []*Rule, found *Collector) {
	c := checker{in, found}
	builtIn, err := builtInRules()
	if err != nil {
		c.found.Add(NewFinding("rules", deprecations.Error, "", nil, err.Error()))
	}
	for _, rule := range slices.Concat(builtIn, own) {
		c.apply(rule)
	}
}

// checker evaluates rules over the members of a cluster.
type checker struct {
	Input
	found *Collector
}

func (c checker) apply(rule *Rule) {
	members := slices.DeleteFunc(slices.Clone(c.Cluster.Main().Members), func(m *spec.Member) bool { return !c.appliesTo(rule, m.Host) })
	if len(members) == 0 {
		return
	}
	if rule.isTransition() && (c.Transition == nil || !c.Running.Exists()) {
		return
	}
	view := ruleView{checker: c, fields: rule.Fields()}
	subjects := view.subjects()
	if view.unknown {
		return
	}
	for _, m := range members {
		self := subjects[m]
		input := map[string]any{"self": self}
		if rule.isTransition() {
			input["oldSelf"] = c.oldSelf(self, m.Host.Name)
			input["asked"] = c.Transition.Asked
		}
		c.checkHost(rule, m.Host.Name, input, view.secret)
	}
}

func (c checker) appliesTo(rule *Rule, h *spec.Host) bool {
	var kubernetes spec.Version
	if c.Cluster.Kubernetes != nil {
		kubernetes = c.Cluster.Kubernetes.Version
	}
	etcdFits, _ := inRange(h.Version, rule.Etcd)
	kubernetesFits, _ := inRange(kubernetes, rule.Kubernetes)
	return etcdFits && kubernetesFits
}

func (c checker) checkHost(rule *Rule, host string, input map[string]any, secret bool) {
	holds, err := evaluate[bool](rule.condition, input)
	if err != nil {
		if secret {
			err = errors.New("it fails on a vaulted value, so the cause is not shown")
		}
		c.found.Add(FromError(rule.ID, nil, rule.wrapError(err)), host)
		return
	}
	if holds {
		return
	}
	message := cmp.Or(rule.Message, "the inventory breaks the rule "+rule.ID)
	if detailed, err := evaluate[string](rule.message, input); err == nil && detailed != "" && !secret {
		message = detailed
	}
	c.found.Add(c.locate(rule, host, message), host)
}

// locate makes a finding at the line that most likely caused it.
func (c checker) locate(rule *Rule, host, message string) Finding {
	names := rule.Variables
	if names == nil && rule.Group == "" {
		names = slices.DeleteFunc(rule.Fields(), isOwnField)
	}
	for _, host := range append([]string{host}, c.Hosts...) {
		for _, name := range names {
			if def := c.Variables.Definition(host, name); def != nil {
				return NewFinding(rule.ID, rule.Severity, name, def, message)
			}
		}
	}
	name := cmp.Or(cmp.Or(names...), rule.Group)
	f := NewFinding(rule.ID, rule.Severity, name, nil, message)
	return AtGroup(c.Inventory, f, cmp.Or(rule.Group, "etcd"))
}
