package resolve

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

// origin is the place in the inventory that a setting or a port comes from.
type origin struct {
	variable string
	// key is the entry within the variable, if that is a mapping.
	key string
}

func (o origin) String() string {
	if o.key == "" {
		return o.variable
	}
	return o.key + " in " + o.variable
}

// origins maps a member's settings to what decides them. Those that are worked out from addresses and paths have none.
func (r reader) origins(m *spec.Member) map[string]origin {
	origins := map[string]origin{}
	for name, v := range variables() {
		if v.flag != "" {
			origins[etcdflag.Keys(v.flag, "")[0]] = origin{variable: name}
		}
	}
	if m.Service == spec.MainService && r.text("etcd_listen_metrics_urls") != "" {
		origins["listen-metrics-urls"] = origin{variable: "etcd_listen_metrics_urls"}
	} else if m.Service == spec.MainService && r.number("etcd_metrics_port") != 0 {
		origins["listen-metrics-urls"] = origin{variable: "etcd_metrics_port"}
	}
	for _, flag := range r.extraFlags(m.Service) {
		for _, setting := range etcdflag.Keys(flag.Name, flag.Value) {
			origins[setting] = origin{extraVars, flag.Name}
		}
	}
	return origins
}

// checkSettings finds the settings with which etcd would not start.
func (r reader) checkSettings(m *spec.Member) {
	if _, err := r.get(extraVars); err != nil {
		return // It may override any setting.
	}
	minor := m.Host.Version.Minor
	origins := r.origins(m)
	for _, conflict := range m.Settings.Conflicts(minor) {
		r.reportConflict(conflict, origins)
	}
	if m.Host.Version.IsZero() {
		return
	}
	for _, flag := range r.extraFlags(m.Service) {
		r.checkValue(origin{extraVars, flag.Name}, flag, minor)
		r.checkFlagName(m, flag)
	}
	for _, setting := range slices.Sorted(maps.Keys(origins)) {
		if from := origins[setting]; from.key == "" && from.variable != "etcd_metrics_port" {
			r.checkValue(from, spec.Flag{Name: setting, Value: m.Settings[setting]}, minor)
		}
	}
}

func (r reader) checkValue(from origin, flag spec.Flag, minor int) {
	if wrong := etcdflag.Check(flag.Name, flag.Value, minor); wrong != nil {
		message := fmt.Sprintf("%s must be %s", from, wrong.Want)
		if value, _, _ := r.vars.Lookup(r.host, from.variable); !value.Secret {
			message += describeValue(wrong.Got, nil)
		}
		r.reject(from.variable, message)
	}
}

// checkFlagName depends on how the flag is passed: etcd ignores an unknown environment variable, and stops at an unknown argument.
func (r reader) checkFlagName(m *spec.Member, flag spec.Flag) {
	minor := m.Host.Version.Minor
	name := etcdflag.Name(flag.Name)
	if name == "feature-gates" || flag.Value == "" || !etcdflag.Unknown(etcdflag.Keys(flag.Name, flag.Value)[0], minor) {
		return
	}
	severity, effect := deprecations.Warning, "it has no effect"
	if m.Host.Type == spec.TypeKubeadm {
		severity, effect = deprecations.Error, "etcd does not start"
	}
	message := fmt.Sprintf("%s is not a flag of etcd 3.%d, so %s", origin{extraVars, flag.Name}, minor, effect)
	if meant := nearest(strings.TrimPrefix(name, "experimental-"), etcdflag.Names(minor)); meant != "" {
		if strings.HasPrefix(flag.Name, "ETCD_") {
			meant = etcdflag.EnvName(meant)
		}
		message += "; did you mean " + meant + "?"
	} else {
		message += "; remove it"
	}
	r.found.Add(rules.NewFinding("unknown-flag", severity, extraVars, r.definition(r.host, extraVars), message), r.host)
}

func (r reader) reportConflict(conflict etcdflag.Conflict, origins map[string]origin) {
	var names []string
	var shown []any
	for _, setting := range conflict.Settings {
		if from, ok := origins[setting]; ok {
			names = append(names, from.variable)
			shown = append(shown, from)
		} else {
			shown = append(shown, setting)
		}
	}
	rule := "invalid-value"
	if conflict.Settings[0] == "election-timeout" {
		rule = "election-timeout"
	}
	r.reportAtFirstSet(rule, fmt.Sprintf(conflict.Format, shown...)+", or etcd does not start", names...)
}
