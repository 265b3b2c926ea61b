// Package rules holds what Kubespray renamed, removed and changed, as data.
//
// The entries are in the YAML files beside this one. Each has a case in
// deprecations/testdata/rules.txtar, and docs/deprecation-rules.md is
// generated from them.
package rules

import (
	"bytes"
	"embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Kind says what a rule looks for.
type Kind string

// The kinds that take their subject from the entry alone.
const (
	Removal  Kind = "removal"  // Names are no longer read
	Rename   Kind = "rename"   // each of Names became the name at the same place in To
	Value    Kind = "value"    // Names no longer accept Values
	Group    Kind = "group"    // the groups Names became To
	Default  Kind = "default"  // Names have another default
	Filter   Kind = "filter"   // the filters Names became To
	Version  Kind = "version"  // Names lost their leading v
	Checksum Kind = "checksum" // Names need the algorithm in front
	List     Kind = "list"     // Names were maps and are lists
	// Custom rules have a check of their own, which finds them by ID.
	Custom Kind = "custom"
)

// Effect is what a Kubespray release does with an old form.
type Effect string

// The effects. Breaks is a failure that does not name its cause.
const (
	Works   Effect = "works"
	Ignored Effect = "ignored"
	Refused Effect = "refused"
	Breaks  Effect = "breaks"
)

// Verb completes "Kubespray ... the old form".
func (e Effect) Verb() string {
	return map[Effect]string{Works: "still honours", Ignored: "ignores", Refused: "refuses", Breaks: "fails on"}[e]
}

// A Rule is one change in Kubespray. Only ID, Kind and Advice are always set.
type Rule struct {
	ID   string `yaml:"id"`
	Kind Kind   `yaml:"kind"`

	Names  Names    `yaml:"names"`
	To     Names    `yaml:"to"`
	Values []string `yaml:"values"`
	// Old and New describe the two forms where Names and To do not.
	Old string `yaml:"old"`
	New string `yaml:"new"`

	// Deprecated is when the new form arrived, if the old one outlived that.
	Deprecated Release `yaml:"deprecated"`
	Removed    Release `yaml:"removed"`
	// Today is the effect since Removed; empty means Ignored.
	Today Effect `yaml:"today"`
	// RefusedIn is the one release that had a check for the old form.
	RefusedIn Release `yaml:"refused_in"`

	// Harmless gives, by name, the value that can be ignored without loss: usually that of the sample inventory.
	Harmless map[string]string `yaml:"harmless"`
	// With gives the setting without which Names never had an effect.
	With map[string]string `yaml:"with"`
	// Only is the group whose hosts read the old name.
	Only string `yaml:"only"`
	// Booleans gives the new value for true and for false.
	Booleans map[bool]string `yaml:"booleans"`
	// Readable says that Kubespray still sets Names, so templates may use them.
	Readable bool `yaml:"readable"`
	// Minor marks a change that does no harm, whatever the value.
	Minor bool `yaml:"minor"`

	Advice string `yaml:"advice"`
}

// Since is the first release that the rule applies to; zero means all.
func (r *Rule) Since() Release {
	if r.Deprecated != 0 {
		return r.Deprecated
	}
	return r.Removed
}

// EffectIn tells what a release does with the old form.
func (r *Rule) EffectIn(release Release) Effect {
	switch {
	case r.Removed == 0 || release < r.Removed:
		return Works
	case release == r.RefusedIn:
		return Refused
	case r.Today == "":
		return Ignored
	}
	return r.Today
}

// Replacement is what to write instead of the name; "" when there is nothing.
func (r *Rule) Replacement(name string) string {
	for i, to := range r.To {
		if r.Names[i] == name {
			return to
		}
	}
	return r.New
}

// Names is written as words, in which a_{b,c} stands for a_b and a_c.
type Names []string

var braces = regexp.MustCompile(`^(.*?)\{(.*?)\}(.*)$`)

// UnmarshalYAML implements [yaml.Unmarshaler].
func (n *Names) UnmarshalYAML(node *yaml.Node) error {
	for word := range strings.FieldsSeq(node.Value) {
		n.add(word)
	}
	return nil
}

func (n *Names) add(word string) {
	if !strings.Contains(word, "{") {
		*n = append(*n, word)
		return
	}
	parts := braces.FindStringSubmatch(word)
	for choice := range strings.SplitSeq(parts[2], ",") {
		n.add(parts[1] + choice + parts[3])
	}
}

// A Topic is the rules of one file.
type Topic struct {
	Title string  `yaml:"title"`
	Rules []*Rule `yaml:"rules"`
}

// A Predecessor is the old name of a current variable.
type Predecessor struct {
	Name string
	Rule *Rule
}

// A Catalog is all rules, indexed. It must not be changed.
type Catalog struct {
	Topics []Topic
	All    []*Rule
	ByID   map[string]*Rule
	// ByVariable has the rules that a definition of the variable can break.
	ByVariable map[string][]*Rule
	// Renamed has the predecessors of each variable that has any.
	Renamed map[string][]Predecessor
}

//go:embed *.yaml
var files embed.FS

// Load returns the catalog, which is parsed on first use.
var Load = sync.OnceValue(func() *Catalog {
	c := &Catalog{ByID: map[string]*Rule{}, ByVariable: map[string][]*Rule{}, Renamed: map[string][]Predecessor{}}
	for _, name := range []string{"etcd", "inventory", "runtime", "kubernetes", "network", "addons"} {
		if err := c.read(name + ".yaml"); err != nil {
			panic(fmt.Sprintf("embedded rules %s: %v", name, err))
		}
	}
	return c
})

func (c *Catalog) read(file string) error {
	data, err := files.ReadFile(file)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var topic Topic
	if err := decoder.Decode(&topic); err != nil {
		return err
	}
	c.Topics = append(c.Topics, topic)
	for _, rule := range topic.Rules {
		c.index(rule)
	}
	return nil
}

func (c *Catalog) index(rule *Rule) {
	c.All = append(c.All, rule)
	c.ByID[rule.ID] = rule
	for i, name := range rule.Names {
		switch rule.Kind {
		case Rename:
			c.Renamed[rule.To[i]] = append(c.Renamed[rule.To[i]], Predecessor{name, rule})
			fallthrough
		case Removal, Value, Version, Checksum, List:
			c.ByVariable[name] = append(c.ByVariable[name], rule)
		}
	}
}
