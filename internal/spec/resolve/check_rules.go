package resolve

import (
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

func (s *Source) checkRules(c *spec.Cluster, checks Checks, found *rules.Collector) {
	input := rules.Input{
		Cluster:      c,
		Running:      s.observed.Running,
		Transition:   checks.Transition,
		Inventory:    s.inv,
		Variables:    ruleVariables{s},
		Hosts:        s.roles.Core(),
		ControlPlane: s.roles.ControlPlane,
	}
	rules.Check(input, checks.Rules, found)
}

// ruleVariables lets rules read variables.
type ruleVariables struct{ source *Source }

func (v ruleVariables) Definition(host, name string) *inventory.Definition {
	return v.source.definition(host, name)
}

func (v ruleVariables) Value(host, name string) (inventory.Value, error) {
	data, err := scope{v.source, host}.get(name)
	if data == nil {
		return inventory.Value{}, err
	}
	resolved, _, _ := v.source.vars.Lookup(host, name)
	return inventory.Value{Data: data, Secret: resolved.Secret}, err
}
