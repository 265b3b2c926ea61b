package resolve

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
)

const extraVars = "etcd_extra_vars"

// isEnvironment tells a key of etcd_extra_vars such as GOGC from one of etcd's own settings.
func isEnvironment(key string) bool {
	return key == strings.ToUpper(key) && !strings.HasPrefix(key, "ETCD_") && !strings.Contains(key, "-")
}

// extraFlags lists the entries of etcd_extra_vars that are flags of a service, as they are spelled.
func (r reader) extraFlags(service spec.Service) []spec.Flag {
	var flags []spec.Flag
	extra := r.textMap(extraVars)
	for _, key := range slices.Sorted(maps.Keys(extra)) {
		name := etcdflag.Name(key)
		alternative, owned := spec.OwnedFlags[name]
		switch {
		case isEnvironment(key):
		case owned:
			r.reject(extraVars, fmt.Sprintf("etcd_extra_vars must not set %s; use %s", key, alternative))
		case service == spec.EventsService && strings.HasPrefix(name, "listen-"):
			// Two clusters on one host cannot share a listener.
		default:
			flags = append(flags, spec.Flag{Name: key, Value: extra[key]})
		}
	}
	return flags
}

func (r reader) readExtraVars(m *spec.Member) {
	for key, value := range r.textMap(extraVars) {
		if isEnvironment(key) {
			m.Environment[key] = value
		}
	}
	for _, flag := range r.extraFlags(m.Service) {
		m.Settings.Set(flag.Name, flag.Value)
		for _, setting := range etcdflag.Keys(flag.Name, flag.Value) {
			delete(m.Defaulted, setting)
		}
	}
}
