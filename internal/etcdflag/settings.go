package etcdflag

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Settings holds flags under their newest names, with each feature gate on its own.
type Settings map[string]string

// Flag is a setting as one etcd version spells it.
type Flag struct{ Name, Value string }

// Keys lists the Settings keys that a flag or environment variable, in any spelling, sets.
func Keys(key, value string) []string {
	s := Settings{}
	s.Set(key, value)
	return slices.Sorted(maps.Keys(s))
}

// Set takes a flag or an environment variable in the spelling of any version.
func (s Settings) Set(key, value string) {
	name := Name(key)
	if name != featureGates {
		s[modernName(name)] = value
		return
	}
	for pair := range strings.SplitSeq(value, ",") {
		if gate, on, ok := strings.Cut(pair, "="); ok {
			s[Gate(strings.TrimSpace(gate))] = strings.TrimSpace(on)
		}
	}
}

// List splits a comma-separated setting.
func (s Settings) List(name string) []string {
	return strings.FieldsFunc(s[name], func(r rune) bool { return r == ',' })
}

// FromArgs reads a command line, without the program's name.
func FromArgs(args []string) Settings {
	s := Settings{}
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			continue
		case joined:
		case i+1 < len(args) && !strings.HasPrefix(args[i+1], "-"):
			i++
			value = args[i]
		default:
			value = "true"
		}
		s.Set(name, value)
	}
	return s
}

// FromEnv reads the ETCD_ variables among NAME=value pairs.
func FromEnv(env []string) Settings {
	s := Settings{}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "ETCD_") && value != "" {
			s.Set(name, value)
		}
	}
	return s
}

// Flags spells the settings for etcd 3.<minor>, sorted, without those that it does not have.
func (s Settings) Flags(minor int) []Flag {
	var flags []Flag
	var gateList []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		value := s[name]
		gate, isGate := strings.CutPrefix(name, gatePrefix)
		switch {
		case value == "" || !exists(name, minor):
		case minor < modernMinor:
			legacy, _ := legacyName(name)
			flags = append(flags, Flag{legacy, value})
		case isGate:
			gateList = append(gateList, gate+"="+strings.ToLower(value))
		default:
			flags = append(flags, Flag{name, value})
		}
	}
	if gateList != nil {
		flags = append(flags, Flag{featureGates, strings.Join(gateList, ",")})
	}
	slices.SortFunc(flags, func(a, b Flag) int { return cmp.Compare(a.Name, b.Name) })
	return flags
}

func exists(name string, minor int) bool {
	if _, dropped := Dropped(name, minor); dropped {
		return false
	}
	if minor < 5 && strings.Contains(name, "distributed-tracing") {
		return false
	}
	_, hasLegacy := legacyName(name)
	return hasLegacy || minor >= modernMinor
}

// Differences lists the settings to which etcd 3.<minor> gives another meaning in a than in b.
// The initial-cluster settings do not count: a member reads them on its first start only.
func Differences(a, b Settings, minor int) []string {
	both := maps.Clone(a)
	if both == nil {
		both = Settings{}
	}
	maps.Copy(both, b)
	var names []string
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if strings.HasPrefix(name, "initial-cluster") || !exists(name, minor) {
			continue
		}
		if meaning(name, a[name], minor) != meaning(name, b[name], minor) {
			names = append(names, name)
		}
	}
	return names
}

func meaning(name, value string, minor int) string {
	value = cmp.Or(value, builtIn(name, minor))
	if strings.HasSuffix(name, "-urls") {
		return strings.Join(slices.Sorted(strings.SplitSeq(value, ",")), ",")
	}
	if _, err := strconv.Atoi(value); err == nil {
		return value
	}
	if on, err := strconv.ParseBool(value); err == nil {
		return strconv.FormatBool(on)
	}
	if d, err := time.ParseDuration(value); err == nil {
		return d.String()
	}
	return value
}

// builtIn is the value that etcd uses for a flag that is not given.
func builtIn(name string, minor int) string {
	switch {
	case name == "snapshot-count" && minor >= modernMinor:
		return "10000"
	case name == "logger" && minor < 5:
		return "capnslog"
	}
	return builtIns[name]
}

var builtIns = Settings{
	"auto-compaction-retention":      "0",
	"client-cert-auth":               "false",
	"election-timeout":               "1000",
	"enable-distributed-tracing":     "false",
	"enable-v2":                      "false",
	"heartbeat-interval":             "100",
	"log-level":                      "info",
	"logger":                         "zap",
	"max-request-bytes":              "1572864",
	"max-snapshots":                  "5",
	"max-wals":                       "5",
	"metrics":                        "basic",
	"peer-client-cert-auth":          "false",
	"proxy":                          "off",
	"quota-backend-bytes":            "2147483648",
	"snapshot-count":                 "100000",
	"watch-progress-notify-interval": "10m",
	Gate("InitialCorruptCheck"):      "false",
}
