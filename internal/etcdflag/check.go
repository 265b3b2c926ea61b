package etcdflag

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Names lists the flags of etcd 3.<minor>, under their newest names.
func Names(minor int) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(flagTypes())), func(name string) bool {
		_, known := typeOf(name, minor)
		return !known || !exists(name, minor)
	})
}

// Unknown reports whether a setting would be passed to an etcd 3.<minor> that does not have it.
func Unknown(name string, minor int) bool {
	_, known := typeOf(name, minor)
	return !known && exists(name, minor)
}

// A Mismatch is a value that is not of its flag's type.
type Mismatch struct {
	// Want completes "must be ...". Got is the part of the value that is not.
	Want, Got string
}

// Check tells how etcd 3.<minor> would refuse the value of a flag in any spelling, or gives nil.
func Check(key, value string, minor int) *Mismatch {
	if Name(key) == featureGates {
		return checkGates(value, minor)
	}
	name := modernName(Name(key))
	t, known := typeOf(name, minor)
	if !known || value == "" || !exists(name, minor) {
		return nil
	}
	items := []string{value}
	if t.isList {
		items = strings.Split(value, ",")
	}
	if i := slices.IndexFunc(items, func(item string) bool { return !t.fits(item) }); i >= 0 {
		return &Mismatch{t.label, items[i]}
	}
	return nil
}

func checkGates(value string, minor int) *Mismatch {
	for pair := range strings.SplitSeq(value, ",") {
		gate, on, _ := strings.Cut(pair, "=")
		switch gate = strings.TrimSpace(gate); {
		case strings.TrimSpace(pair) == "":
		case !boolean.fits(strings.TrimSpace(on)):
			return &Mismatch{"pairs of the form Name=true or Name=false", pair}
		case Unknown(Gate(gate), minor):
			return &Mismatch{"feature gates that etcd 3." + strconv.Itoa(minor) + " has", gate}
		}
	}
	return nil
}

// A Conflict is a reason for which etcd does not start, although each value is of its type.
type Conflict struct {
	// Format has a %s for each of Settings.
	Format   string
	Settings []string
}

// Conflicts lists what etcd 3.<minor> refuses in a member's settings as a whole.
func (s Settings) Conflicts(minor int) []Conflict {
	var found []Conflict
	refuse := func(broken bool, format string, settings ...string) {
		if broken && !slices.ContainsFunc(settings, func(name string) bool { return !exists(name, minor) || Unknown(name, minor) }) {
			found = append(found, Conflict{format, settings})
		}
	}
	heartbeat, hasHeartbeat := s.number("heartbeat-interval")
	election, hasElection := s.number("election-timeout")
	refuse(hasHeartbeat && heartbeat == 0, "%s must be above 0", "heartbeat-interval")
	refuse(hasElection && election > 50000, "%s must be at most 50000", "election-timeout")
	refuse(hasHeartbeat && hasElection && election/5 < heartbeat, "%s must be at least five times %s",
		"election-timeout", "heartbeat-interval")

	only13 := s["tls-min-version"] == "TLS1.3"
	refuse(only13 && s["tls-max-version"] == "TLS1.2", "%s must not be above %s", "tls-min-version", "tls-max-version")
	refuse(only13 && s["cipher-suites"] != "", "%s must not be set while %s is TLS1.3", "cipher-suites", "tls-min-version")
	refuse(s["peer-cert-allowed-cn"] != "" && s["peer-cert-allowed-hostname"] != "", "only one of %s and %s may be set",
		"peer-cert-allowed-cn", "peer-cert-allowed-hostname")
	for _, prefix := range []string{"client-", "peer-client-"} {
		cert, key := prefix+"cert-file", prefix+"key-file"
		refuse((s[cert] == "") != (s[key] == ""), "%s and %s must be set together", cert, key)
	}

	persist, checkpoint := Gate("LeaseCheckpointPersist"), Gate("LeaseCheckpoint")
	refuse(s.isOn(persist) && !s.isOn(checkpoint) && !s.isOn(Gate("AllAlpha")), "%s needs %s to be on", persist, checkpoint)
	rate, hasRate := s.number("distributed-tracing-sampling-rate")
	refuse(s.isOn("enable-distributed-tracing") && hasRate && (rate < 0 || rate > 1e6), "%s must be from 0 to 1000000",
		"distributed-tracing-sampling-rate")
	for _, name := range []string{"discovery", "discovery-srv", "discovery-endpoints", "discovery-token"} {
		refuse(s[name] != "", "%s must not be set, because the inventory lists the members", name)
	}
	return found
}

func (s Settings) number(name string) (int64, bool) {
	n, err := strconv.ParseInt(s[name], 0, 64)
	return n, err == nil
}

func (s Settings) isOn(name string) bool {
	on, _ := strconv.ParseBool(s[name])
	return on
}
