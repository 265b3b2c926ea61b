package spec

import (
	"errors"
	"time"

	"github.com/etcdspray/etcdspray/inventory"
)

// reader reads a host's variables as Go types. It notes what is wrong and goes
// on with the zero value, so that one run reports everything.
type reader struct {
	scope
	found *Findings
}

func (s *Source) reader(host string, found *Findings) reader { return reader{scope{s, host}, found} }

// read also gives the zero value for what needs facts that are not at hand.
func read[T any](r reader, name string) T {
	value, err := r.get(name)
	if err != nil && !errors.Is(err, ErrNoFacts) {
		r.found.add(errorFinding(name, r.definition(r.host, name), err), r.host)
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

func (r reader) version(name string) Version {
	v, _ := ParseVersion(r.text(name))
	return v
}

// reject reports a value that is of the right kind, and wrong all the same.
func (r reader) reject(name, message string) {
	r.found.add(errorFinding(name, nil, &invalidError{name, r.definition(r.host, name), message}), r.host)
}
