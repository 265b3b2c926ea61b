package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/resolve/internal/kubespray"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// Unapplied is what the inventory sets, Kubespray would act on, and etcdspray does not. It holds no values.
type Unapplied struct {
	// Settings are in the order of feature, name and place.
	Settings []UnappliedSetting
	// Warnings has a finding for each setting that is LessSecure.
	Warnings rules.Findings
}

// UnappliedSetting is one definition of a variable that is not applied.
type UnappliedSetting struct {
	Name    string `json:"name"`
	Feature string `json:"feature"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	// LessSecure tells that the cluster is less secure without it than the inventory asks.
	LessSecure bool `json:"less_secure"`
}

// Names lists each variable once, sorted.
func (u Unapplied) Names() []string {
	var names []string
	for _, setting := range u.Settings {
		names = append(names, setting.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Unapplied finds the definitions of Kubespray's variables that are not in the table, and that would change something on some host.
func (s *Source) Unapplied() Unapplied {
	search := newUnappliedSearch(s)
	var warnings rules.Collector
	// A line that serves several hosts or groups has a definition for each.
	lessSecure := map[UnappliedSetting]bool{}
	for _, def := range s.inv.Definitions() {
		v := search.variable(def.Name)
		if v == nil {
			continue
		}
		isLost, exposed := search.losses(def, v)
		if !isLost {
			continue
		}
		setting := UnappliedSetting{Name: def.Name, Feature: v.Feature.Name, File: def.Pos.File, Line: def.Pos.Line}
		lessSecure[setting] = lessSecure[setting] || len(exposed) > 0
		if len(exposed) > 0 {
			warnings.Add(lessSecureFinding(def, v), exposed...)
		}
	}
	u := Unapplied{Warnings: warnings.Findings().Sorted()}
	for setting, warned := range lessSecure {
		setting.LessSecure = warned
		u.Settings = append(u.Settings, setting)
	}
	slices.SortFunc(u.Settings, func(a, b UnappliedSetting) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Feature), strings.ToLower(b.Feature)),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return u
}

func lessSecureFinding(def *inventory.Definition, v *kubespray.Variable) rules.Finding {
	message := def.Name + " is not applied, so " + v.Risk() + "; set this up by other means, or remove the variable to accept that"
	return rules.NewFinding("unapplied-security", deprecations.Warning, def.Name, def, message)
}

// unappliedSearch remembers what many definitions or hosts have in common.
type unappliedSearch struct {
	*Source
	values *quietValues
	// reaches has, for each host that etcdspray deploys, the narrowest reach that includes it.
	reaches    map[string]kubespray.Reach
	byName     map[string]*kubespray.Variable
	switchedOn map[featureOnHost]bool
}

type featureOnHost struct {
	feature *kubespray.Feature
	host    string
}

func newUnappliedSearch(s *Source) *unappliedSearch {
	reaches := map[string]kubespray.Reach{}
	for _, host := range s.roles.Core() {
		reaches[host] = kubespray.AllHosts
		if !(scope{s, host}).differs("etcd_deployment_type", string(spec.TypeKubeadm)) {
			reaches[host] = kubespray.Kubelets
		}
	}
	if len(s.roles.ControlPlane) > 0 {
		for _, host := range slices.Concat(s.roles.ControlPlane, s.roles.Workers, s.inv.Group(kubespray.RouteReflectors)) {
			reaches[host] = kubespray.Nodes
		}
	}
	return &unappliedSearch{s, newQuietValues(s), reaches, map[string]*kubespray.Variable{}, map[featureOnHost]bool{}}
}

// variable gives nil for one that is applied, or is not Kubespray's.
func (u *unappliedSearch) variable(name string) *kubespray.Variable {
	v, seen := u.byName[name]
	if !seen {
		// An etcd_ name outside the table has a finding of its own, as unknown or as deprecated.
		if _, applied := variables()[name]; !applied && !strings.HasPrefix(name, "etcd_") {
			v = kubespray.Find(name)
		}
		u.byName[name] = v
	}
	return v
}

// losses tells whether any host misses something through a definition, and which hosts are less secure for it.
func (u *unappliedSearch) losses(def *inventory.Definition, v *kubespray.Variable) (isLost bool, exposed []string) {
	literal, isLiteral := def.Literal()
	if isLiteral && !v.Matters(literal) || !isLiteral && v.IsDefaultTemplate(def.Text) {
		return false, nil
	}
	for _, host := range u.inv.HostsOf(def) {
		if !u.isOn(v.Feature, host) || u.definition(host, def.Name) != def {
			continue
		}
		value, isKnown := u.values.get(host, def.Name)
		if isKnown && !v.Matters(value) {
			continue
		}
		if !isLost && u.feedsAppliedVariable(def, host) {
			return false, nil
		}
		isLost = true
		if v.Risk() == "" {
			break
		}
		if !isKnown || v.AsksForSecurity(value) {
			exposed = append(exposed, host)
		}
	}
	return isLost, exposed
}

// isOn reports whether Kubespray would set a feature up on a host. A switch that cannot be read may be on.
func (u *unappliedSearch) isOn(f *kubespray.Feature, host string) bool {
	if reach, isDeployed := u.reaches[host]; !isDeployed || reach > f.Reach {
		return false
	}
	on, seen := u.switchedOn[featureOnHost{f, host}]
	if !seen {
		on = f.IsOn(func(c kubespray.Condition) bool {
			value, isKnown := u.values.get(host, c.Variable)
			return !isKnown || c.Holds(value)
		})
		u.switchedOn[featureOnHost{f, host}] = on
	}
	return on
}

// feedsAppliedVariable reports whether the definition is the old name of a variable in the table.
func (u *unappliedSearch) feedsAppliedVariable(def *inventory.Definition, host string) bool {
	if !deprecations.Known(def.Name) {
		return false
	}
	for name := range variables() {
		if u.definition(host, name) == def {
			return true
		}
	}
	return false
}
