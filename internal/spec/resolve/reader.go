package resolve

import (
	"errors"
	"slices"
	"time"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// reader reads a host's variables as Go types. It records what is wrong and goes
// on with the zero value, so that one run reports everything.
type reader struct {
	scope
	*results
}

// results collects what readers find.
type results struct {
	found rules.Collector
	// unknown holds the values that need facts which have not been gathered.
	unknown rules.Collector
}

func (s *Source) reader(host string, res *results) reader { return reader{scope{s, host}, res} }

// report gives what was found, with vaulted values masked.
func (s *Source) report(c rules.Collector) rules.Findings {
	found := c.Findings()
	for i, f := range found {
		found[i].Message = s.Redact(f.Message)
	}
	return found
}

// read also gives the zero value for what needs facts that have not been gathered.
func read[T any](r reader, name string) T {
	value, err := r.get(name)
	if err != nil {
		to := &r.found
		if errors.Is(err, spec.ErrNoFacts) {
			to = &r.unknown
		}
		to.Add(rules.FromError(name, r.definition(r.host, name), err), r.host)
	}
	typed, _ := value.(T)
	return typed
}

func (r reader) text(name string) string            { return read[string](r, name) }
func (r reader) boolean(name string) bool           { return read[bool](r, name) }
func (r reader) number(name string) int             { return int(read[int64](r, name)) }
func (r reader) duration(name string) time.Duration { return read[time.Duration](r, name) }
func (r reader) list(name string) []string          { return read[[]string](r, name) }
func (r reader) textMap(name string) map[string]string {
	return read[map[string]string](r, name)
}
func (r reader) mapping(name string) *inventory.Map { return read[*inventory.Map](r, name) }

func (r reader) version(name string) spec.Version {
	v, _ := spec.ParseVersion(r.text(name))
	return v
}

// reject reports a value that has the right type but is not allowed.
func (r reader) reject(name, message string) {
	f := rules.FromError(name, nil, r.valueError(name, message))
	r.found.Add(f, r.host)
}

// reportAtFirstSet reports an error at the first of the variables that the inventory sets.
// If it sets none, the values are those of the running cluster, and nothing is reported.
func (r reader) reportAtFirstSet(rule, message string, names ...string) {
	i := slices.IndexFunc(names, r.isSet)
	if i < 0 {
		return
	}
	f := rules.NewFinding(rule, deprecations.Error, names[i], r.definition(r.host, names[i]), message)
	r.found.Add(f, r.host)
}
