// Package kubespray holds facts about Kubespray's variables: their defaults, their features, and which values ask for security.
// It does not know which of them etcdspray applies.
package kubespray

import (
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/inventory"
)

//go:embed defaults.tsv
var defaultsTable string

// A Variable is one that Kubespray reads, or has read.
type Variable struct {
	name    string
	Feature *Feature
	// literal is nil unless the default is a literal.
	literal any
	// templates holds the digests of the templates that stand for the default.
	templates []string
	safeguard *safeguard
}

// row is a line of defaults.tsv, not yet parsed.
type row struct{ literal, templates string }

var rows = sync.OnceValue(func() map[string]row {
	byName := map[string]row{}
	for line := range strings.Lines(defaultsTable) {
		if !strings.HasPrefix(line, "#") {
			name, rest, _ := strings.Cut(strings.TrimSpace(line), "\t")
			literal, templates, _ := strings.Cut(rest, "\t")
			byName[name] = row{literal, templates}
		}
	}
	return byName
})

// Find gives nil for a name that is not one of Kubespray's settings.
func Find(name string) *Variable {
	r, ok := rows()[name]
	if !ok {
		return nil
	}
	feature := featureOf(name)
	// With neither a feature nor a default, it is a name that roles use among themselves, such as `namespace`.
	if feature == &other && r == (row{}) {
		return nil
	}
	return &Variable{name, feature, parse(r.literal), strings.Fields(r.templates), safeguardOf(name)}
}

// Default is a variable's literal default, or nil.
func Default(name string) any { return parse(rows()[name].literal) }

func parse(literal string) any {
	var data any
	if literal == "" || yaml.Unmarshal([]byte(literal), &data) != nil {
		return nil
	}
	return asInventoryData(data)
}

func asInventoryData(data any) any {
	switch v := data.(type) {
	case int:
		return int64(v)
	case []any:
		for i, item := range v {
			v[i] = asInventoryData(item)
		}
	case map[string]any:
		m := &inventory.Map{}
		for key, value := range v {
			m.Set(key, asInventoryData(value))
		}
		return m
	}
	return data
}

// IsDefaultTemplate reports whether a template is the one that Kubespray's roles or its sample inventory give the variable.
func (v *Variable) IsDefaultTemplate(text string) bool {
	return len(v.templates) > 0 && slices.Contains(v.templates, digest(text))
}

// digest must agree with digest in defaults.py.
func digest(template string) string {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(template), "")))
	return hex.EncodeToString(sum[:6])
}

// Matters reports whether the user loses something if this value is not applied.
func (v *Variable) Matters(value any) bool {
	if c, isSwitch := v.Feature.conditionOn(v.name); isSwitch {
		// The default is no guide here: a feature that is on by default is missing too, and one that is turned off is not.
		return c.Holds(value)
	}
	if v.AsksForSecurity(value) && v.safeguard.evenAtDefault {
		return true
	}
	isComputed := v.literal == nil && len(v.templates) > 0
	return isComputed || !equal(value, v.literal)
}
