package deprecations

import (
	"fmt"
	"regexp"

	"github.com/etcdspray/etcdspray/inventory"
)

var callsLookup = regexp.MustCompile(`\b(lookup|query|q)\s*\(`)

// value is what a definition says, or the zero Value if that cannot be told without
// a vault password or a lookup. A template is evaluated on the first host where it wins.
func (c *checker) value(d *inventory.Definition) inventory.Value {
	if data, ok := d.Literal(); ok {
		return inventory.Value{Data: data, Definition: d, Secret: d.Secret}
	}
	if c.needsSecretOrLookup(d.Name) {
		return inventory.Value{}
	}
	for _, host := range c.view.HostsOf(d) {
		if winner(c.view, host, d.Name) == d {
			value, _, _ := c.Vars.Lookup(host, d.Name) // a broken template is not ours to report
			return value
		}
	}
	return inventory.Value{}
}

// findSecretOrLookup reports whether evaluating a variable may take a vault password or a lookup.
func (c *checker) findSecretOrLookup(name string) bool {
	for _, needed := range c.needs(name) {
		for _, d := range c.byName[needed] {
			if _, literal := d.Literal(); !literal && (d.Secret || callsLookup.MatchString(d.Text)) {
				return true
			}
		}
	}
	return false
}

// literalText is a definition's value, if that is a string with no template.
func literalText(d *inventory.Definition) (string, bool) {
	value, _ := d.Literal()
	text, ok := value.(string)
	return text, ok
}

// says reports whether a definition has the value that a rule spells as text.
func says(d *inventory.Definition, text string) bool {
	value, literal := d.Literal()
	if !literal {
		return text != "" && d.Text == text
	}
	if text == "true" || text == "false" {
		on, ok := truth(value)
		return ok && on == (text == "true")
	}
	return text != "" && d.Text == text || fmt.Sprint(value) == text
}
