package spec

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/deprecations"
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

// judge evaluates rules over the members of a cluster.
type judge struct {
	*Source
	cluster    *Cluster
	transition *Transition
	found      *collector
}

func (j judge) apply(rule *Rule) {
	if !slices.ContainsFunc(j.cluster.Main().Members, func(m *Member) bool { return j.covers(rule, m.Host) }) {
		return
	}
	if rule.isTransition() && (j.transition == nil || !j.observed.Running.exists()) {
		return
	}
	var members, controlPlane []subject
	view := ruleView{judge: j, fields: rule.fields()}
	for _, m := range j.cluster.Main().Members {
		members = append(members, view.member(m))
	}
	if slices.Contains(view.fields, "control_plane") {
		for _, host := range j.roles.ControlPlane {
			controlPlane = append(controlPlane, view.host(host))
		}
	}
	if view.unknown {
		return
	}
	for i, m := range j.cluster.Main().Members {
		if !j.covers(rule, m.Host) {
			continue
		}
		self := maps.Clone(members[i])
		self["members"], self["control_plane"] = members, controlPlane
		input := map[string]any{"self": self}
		if rule.isTransition() {
			input["oldSelf"], input["asked"] = j.old(self, m.Host.Name), j.transition.Asked
		}
		j.decide(rule, m.Host.Name, input, view.secret)
	}
}

func (j judge) covers(rule *Rule, h *Host) bool {
	var kubernetes Version
	if j.cluster.Kubernetes != nil {
		kubernetes = j.cluster.Kubernetes.Version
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
		j.found.add(errorFinding(rule.ID, nil, rule.fault(err)), host)
		return
	}
	if holds {
		return
	}
	message := cmp.Or(rule.Message, "the rule "+rule.ID+" does not hold")
	if detailed, err := evaluate[string](rule.message, input); err == nil && detailed != "" && !secret {
		message = detailed
	}
	j.found.add(j.place(rule, host, message), host)
}

// place points a finding at the line that most likely caused it.
func (j judge) place(rule *Rule, host, message string) Finding {
	names := rule.Variables
	if names == nil && rule.Group == "" {
		names = slices.DeleteFunc(rule.fields(), isOwnField)
	}
	for _, host := range append([]string{host}, j.roles.Core()...) {
		for _, name := range names {
			if def := j.definition(host, name); def != nil {
				return finding(rule.ID, rule.Severity, name, def, message)
			}
		}
	}
	f := finding(rule.ID, rule.Severity, cmp.Or(append(slices.Clone(names), rule.Group)...), nil, message)
	return j.atGroup(f, cmp.Or(rule.Group, "etcd"))
}

// old is self, with the running cluster's values in place of the inventory's.
func (j judge) old(self subject, host string) subject {
	old, running := maps.Clone(self), j.observed.Running
	old["unlisted"], old["cluster_minor"] = j.transition.Unlisted, running.oldest().Minor
	main := running.Members[MainService.Name][host]
	if v := cmp.Or(main.Version, running.oldest()); !v.IsZero() {
		old["etcd_version"] = v.String()
	}
	for _, t := range running.types() {
		if t != j.cluster.Type {
			old["etcd_deployment_type"] = string(t)
		}
	}
	for _, service := range Services {
		settings := running.Members[service.Name][host].Settings
		// A replacement may move one member's data while the others wait their turn.
		if dir := settings["data-dir"]; dir != "" && j.transition.Replaced == "" {
			old[service.variable("data_dir")] = path.Clean(dir)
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

func (v *ruleView) member(m *Member) subject {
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
		self["explicit"] = v.inv.Names(host)
	}
	for _, name := range v.fields {
		if isOwnField(name) {
			continue
		}
		value, err := scope{v.Source, host}.get(name)
		if err != nil {
			v.unknown = true
			if !errors.Is(err, ErrNoFacts) {
				v.found.add(errorFinding(name, v.definition(host, name), err), host)
			}
		}
		if value == nil {
			continue
		}
		resolved, _, _ := v.vars.Lookup(host, name)
		self[name], v.secret = native(value), v.secret || resolved.Secret
	}
	return self
}

// judgeAll applies the built-in rules, then a team's own.
func (j judge) judgeAll(own []*Rule) {
	builtIn, err := builtInRules()
	if err != nil {
		j.found.add(finding("rules", deprecations.Error, "", nil, err.Error()))
	}
	for _, rule := range slices.Concat(builtIn, own) {
		j.apply(rule)
	}
}
