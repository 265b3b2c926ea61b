package rules

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// subject is a host as a rule sees it.
type subject = map[string]any

// isOwnField tells the fields that the checker fills in. They hide variables of the same name.
func isOwnField(name string) bool {
	return slices.Contains([]string{
		"host", "name", "bootstrap", "urls", "settings", "explicit", "members", "control_plane", "unlisted", "cluster_minor",
	}, name)
}

// ruleView builds the subjects of one rule.
type ruleView struct {
	checker
	fields []string
	// unknown tells that a value is invalid or needs facts, so the rule cannot be evaluated.
	unknown bool
	// secret tells that the rule reads a vaulted value.
	secret bool
}

// subjects gives the value of self for each member.
func (v *ruleView) subjects() map[*spec.Member]subject {
	var members, controlPlane []subject
	for _, m := range v.Cluster.Main().Members {
		members = append(members, v.member(m))
	}
	if slices.Contains(v.fields, "control_plane") {
		for _, host := range v.ControlPlane {
			controlPlane = append(controlPlane, v.host(host))
		}
	}
	subjects := map[*spec.Member]subject{}
	for i, m := range v.Cluster.Main().Members {
		self := maps.Clone(members[i])
		self["members"] = members
		self["control_plane"] = controlPlane
		subjects[m] = self
	}
	return subjects
}

func (v *ruleView) member(m *spec.Member) subject {
	self := v.host(m.Host.Name)
	self["name"] = m.Name
	self["bootstrap"] = m.Bootstrap
	self["urls"] = slices.Concat([]string{}, m.PeerURLs, m.ClientURLs)
	self["settings"] = map[string]string(m.Settings)
	if m.Name == "" && slices.Contains(v.fields, "name") {
		v.unknown = true
	}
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
		self[name] = Native(value.Data)
		v.secret = v.secret || value.Secret
	}
	return self
}

// oldSelf is self, with the running cluster's values in place of the inventory's.
func (c checker) oldSelf(self subject, host string) subject {
	old := maps.Clone(self)
	running := c.Running
	old["unlisted"] = c.Transition.Unlisted
	old["cluster_minor"] = running.OldestVersion().Minor
	main := running.Members[spec.MainService.Name][host]
	if v := cmp.Or(main.Version, running.OldestVersion()); !v.IsZero() {
		old["etcd_version"] = v.String()
	}
	for _, t := range running.Types() {
		if t != c.Cluster.Type {
			old["etcd_deployment_type"] = string(t)
		}
	}
	for _, service := range spec.Services {
		settings := running.Members[service.Name][host].Settings
		// A replacement may move one member's data while the others wait their turn.
		if dir := settings["data-dir"]; dir != "" && c.Transition.Replaced == "" {
			old[service.Variable("data_dir")] = path.Clean(dir)
		}
	}
	if main.Settings != nil {
		old["name"] = main.Settings["name"]
		old["settings"] = map[string]string(main.Settings)
	}
	return old
}
