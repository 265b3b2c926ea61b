package rules

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/inventory"
)

// Transition is what transition rules see beside the running members.
type Transition struct {
	// Asked holds the consents given: downgrade, migrate, prune, restore.
	Asked []string
	// Unlisted names the live members that the inventory does not ask for.
	Unlisted []string
	// Replaced names the host whose member is to start afresh.
	Replaced string
}

// subject is a host as a rule sees it.
type subject = map[string]any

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

// judge evaluates rules over the members of a cluster.
type judge struct {
	Input
	found *Collector
}

func (j judge) apply(rule *Rule) {
	if !slices.ContainsFunc(j.Cluster.Main().Members, func(m *spec.Member) bool { return j.covers(rule, m.Host) }) {
		return
	}
	if rule.isTransition() && (j.Transition == nil || !j.Running.Exists()) {
		return
	}
	var members, controlPlane []subject
	view := ruleView{judge: j, fields: rule.Fields()}
	for _, m := range j.Cluster.Main().Members {
		members = append(members, view.member(m))
	}
	if slices.Contains(view.fields, "control_plane") {
		for _, host := range j.ControlPlane {
			controlPlane = append(controlPlane, view.host(host))
		}
	}
	if view.unknown {
		return
	}
	for i, m := range j.Cluster.Main().Members {
		if !j.covers(rule, m.Host) {
			continue
		}
		self := maps.Clone(members[i])
		self["members"], self["control_plane"] = members, controlPlane
		input := map[string]any{"self": self}
		if rule.isTransition() {
			input["oldSelf"], input["asked"] = j.old(self, m.Host.Name), j.Transition.Asked
		}
		j.decide(rule, m.Host.Name, input, view.secret)
	}
}

func (j judge) covers(rule *Rule, h *spec.Host) bool {
	var kubernetes spec.Version
	if j.Cluster.Kubernetes != nil {
		kubernetes = j.Cluster.Kubernetes.Version
	}
	etcdFits, _ := inRange(h.Version, rule.Etcd)
	kubernetesFits, _ := inRange(kubernetes, rule.Kubernetes)
	return etcdFits && kubernetesFits
}

func (j judge) decide(rule *Rule, host string, input map[string]any, secret bool) {
	holds, err := evaluate[bool](rule.condition, input)
	if err != nil {
		if secret {
			err = errors.New("it fails on a vaulted value")
		}
		j.found.Add(FromError(rule.ID, nil, rule.fault(err)), host)
		return
	}
	if holds {
		return
	}
	message := cmp.Or(rule.Message, "the rule "+rule.ID+" does not hold")
	if detailed, err := evaluate[string](rule.message, input); err == nil && detailed != "" && !secret {
		message = detailed
	}
	j.found.Add(j.place(rule, host, message), host)
}

// place points a finding at the line that most likely caused it.
func (j judge) place(rule *Rule, host, message string) Finding {
	names := rule.Variables
	if names == nil && rule.Group == "" {
		names = slices.DeleteFunc(rule.Fields(), isOwnField)
	}
	for _, host := range append([]string{host}, j.Hosts...) {
		for _, name := range names {
			if def := j.Variables.Definition(host, name); def != nil {
				return NewFinding(rule.ID, rule.Severity, name, def, message)
			}
		}
	}
	f := NewFinding(rule.ID, rule.Severity, cmp.Or(append(slices.Clone(names), rule.Group)...), nil, message)
	return AtGroup(j.Inventory, f, cmp.Or(rule.Group, "etcd"))
}

// old is self, with the running cluster's values in place of the inventory's.
func (j judge) old(self subject, host string) subject {
	old, running := maps.Clone(self), j.Running
	old["unlisted"], old["cluster_minor"] = j.Transition.Unlisted, running.OldestVersion().Minor
	main := running.Members[spec.MainService.Name][host]
	if v := cmp.Or(main.Version, running.OldestVersion()); !v.IsZero() {
		old["etcd_version"] = v.String()
	}
	for _, t := range running.Types() {
		if t != j.Cluster.Type {
			old["etcd_deployment_type"] = string(t)
		}
	}
	for _, service := range spec.Services {
		settings := running.Members[service.Name][host].Settings
		// A replacement may move one member's data while the others wait their turn.
		if dir := settings["data-dir"]; dir != "" && j.Transition.Replaced == "" {
			old[service.Variable("data_dir")] = path.Clean(dir)
		}
	}
	if main.Settings != nil {
		old["name"], old["settings"] = main.Settings["name"], map[string]string(main.Settings)
	}
	return old
}

// isOwnField tells the fields that the judge fills in. They hide variables of the same name.
func isOwnField(name string) bool {
	return slices.Contains([]string{
		"host", "name", "bootstrap", "urls", "settings", "explicit", "members", "control_plane", "unlisted", "cluster_minor",
	}, name)
}

// ruleView builds the subjects of one rule.
type ruleView struct {
	judge
	fields []string
	// unknown tells that a value is invalid or needs facts, so the rule cannot be judged.
	unknown, secret bool
}

func (v *ruleView) member(m *spec.Member) subject {
	self := v.host(m.Host.Name)
	self["name"], self["bootstrap"] = m.Name, m.Bootstrap
	self["urls"] = slices.Concat([]string{}, m.PeerURLs, m.ClientURLs)
	self["settings"] = map[string]string(m.Settings)
	v.unknown = v.unknown || m.Name == "" && slices.Contains(v.fields, "name")
	return self
}

func (v *ruleView) host(host string) subject {
	self := subject{"host": host}
	if slices.Contains(v.fields, "explicit") {
		self["explicit"] = v.Inventory.Names(host)
	}
	for _, name := range v.fields {
		if isOwnField(name) {
			continue
		}
		value, err := v.Variables.Value(host, name)
		if err != nil {
			v.unknown = true
			if !errors.Is(err, spec.ErrNoFacts) {
				v.found.Add(FromError(name, v.Variables.Definition(host, name), err), host)
			}
		}
		if value.Data == nil {
			continue
		}
		self[name], v.secret = Native(value.Data), v.secret || value.Secret
	}
	return self
}

// Check applies the built-in rules, then a team's own.
func Check(in Input, own []*Rule, found *Collector) {
	j := judge{in, found}
	builtIn, err := builtInRules()
	if err != nil {
		j.found.Add(NewFinding("rules", deprecations.Error, "", nil, err.Error()))
	}
	for _, rule := range slices.Concat(builtIn, own) {
		j.apply(rule)
	}
}
