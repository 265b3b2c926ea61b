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

// reader reads a host's variables as Go types. It notes what is wrong and goes
// on with the zero value, so that one run reports everything.
type reader struct {
	scope
	*notes
}

// notes are what readers have met.
type notes struct {
	found rules.Collector
	// unknown holds the values that need facts which are not at hand.
	unknown rules.Collector
}

func (s *Source) reader(host string, n *notes) reader { return reader{scope{s, host}, n} }

// report gives what was found, with vaulted values masked.
func (s *Source) report(c rules.Collector) rules.Findings {
	found := c.Findings()
	for i, f := range found {
		found[i].Message = s.Redact(f.Message)
	}
	return found
}

// read also gives the zero value for what needs facts that are not at hand.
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
func (r reader) flag(name string) bool              { return read[bool](r, name) }
func (r reader) number(name string) int             { return int(read[int64](r, name)) }
func (r reader) duration(name string) time.Duration { return read[time.Duration](r, name) }
func (r reader) list(name string) []string          { return read[[]string](r, name) }
func (r reader) table(name string) map[string]string {
	return read[map[string]string](r, name)
}
func (r reader) mapping(name string) *inventory.Map { return read[*inventory.Map](r, name) }

func (r reader) version(name string) spec.Version {
	v, _ := spec.ParseVersion(r.text(name))
	return v
}

// reject reports a value that is of the right kind, and wrong all the same.
func (r reader) reject(name, message string) {
	r.found.Add(rules.FromError(name, nil, &rules.ValueError{Name: name, Definition: r.definition(r.host, name), Message: message}), r.host)
}

// blame reports an error at the first of the variables that the inventory sets.
// If it sets none, the values are those of a cluster that runs, and nothing is reported.
func (r reader) blame(rule, message string, names ...string) {
	if i := slices.IndexFunc(names, r.isSet); i >= 0 {
		r.found.Add(rules.NewFinding(rule, deprecations.Error, names[i], r.definition(r.host, names[i]), message), r.host)
	}
}
