package deprecations

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// A checker applies the rules to one inventory.
type checker struct {
	Options
	inv, view *inventory.Inventory // as loaded, and as Kubespray's playbooks see it
	rules     *rules.Catalog
	target    rules.Release
	defs      []*inventory.Definition
	byName    map[string][]*inventory.Definition
	sources   *sources

	// These are asked once for each definition, of which a name may have one for each host.
	needs               func(name string) []string // the variable, and all that any of its definitions use
	needsSecretOrLookup func(name string) bool
	unusedFeature       func(*rules.Rule) string

	issues []*issue
	placed map[place]*issue
}

// An issue is a Finding with what it takes to fix it.
type issue struct {
	Finding
	rule *rules.Rule
	def  *inventory.Definition // nil for a group
	// problem, action and reasons are the sentences of the Message, which report puts together.
	problem, action string
	reasons         []string
	// remedy fixes all issues of this rule and name; nil if a person must.
	remedy remedy
}

// A place tells issues apart. YAML anchors and host ranges make many definitions of one line.
type place struct {
	rule, name, replacement string
	pos                     inventory.Position
	column                  int
}

func newChecker(inv *inventory.Inventory, opts Options, read func(string) ([]byte, error)) (*checker, error) {
	target, err := rules.ParseRelease(opts.Target)
	if err != nil {
		return nil, err
	}
	c := &checker{
		Options: opts, inv: inv, view: inv.Kubespray(), rules: rules.Load(), target: target,
		byName: map[string][]*inventory.Definition{}, sources: newSources(read),
	}
	if err := c.view.Err(); err != nil {
		return nil, err
	}
	if c.Vars == nil {
		c.Vars = mappingResolver(c.view, map[string]any{typeVar: defaultType})
	}
	c.defs = c.view.Definitions()
	for _, d := range c.defs {
		c.byName[d.Name] = append(c.byName[d.Name], d)
	}
	c.needs = memoize(func(name string) []string {
		return closure(name, func(name string) []*inventory.Definition { return c.byName[name] })
	})
	c.needsSecretOrLookup = memoize(c.findSecretOrLookup)
	c.unusedFeature = memoize(c.findUnusedFeature)
	return c, nil
}

func memoize[K comparable, V any](f func(K) V) func(K) V {
	known := map[K]V{}
	return func(key K) V {
		if _, ok := known[key]; !ok {
			known[key] = f(key)
		}
		return known[key]
	}
}

// run returns the issues. Only its first call looks for them.
func (c *checker) run() []*issue {
	if c.placed != nil {
		return c.issues
	}
	c.placed = map[place]*issue{}
	c.checkType()
	c.checkFlags()
	c.checkGroups()
	c.checkURLs()
	c.checkDefaults()
	for _, d := range c.defs {
		c.checkDefinition(d)
		c.checkTemplate(d)
	}
	slices.SortStableFunc(c.issues, func(a, b *issue) int { return compare(a.Finding, b.Finding) })
	return c.issues
}

func compare(a, b Finding) int {
	return cmp.Or(cmp.Compare(rank(a.Severity), rank(b.Severity)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

func rank(s Severity) int { return slices.Index([]Severity{Error, Warning, Info}, s) }

func (c *checker) applies(rule *rules.Rule) bool { return rule.Since() <= c.target }

// at starts an issue about a definition: a warning, on the hosts where it wins.
func (c *checker) at(d *inventory.Definition, rule *rules.Rule, problem string) *issue {
	found := &issue{rule: rule, def: d, problem: problem, Finding: Finding{
		Severity: Warning, Name: d.Name, File: d.Pos.File, Line: d.Pos.Line,
		Replacement: rule.Replacement(d.Name),
	}}
	var override *inventory.Definition
	for _, host := range c.view.HostsOf(d) {
		if w := winner(c.view, host, d.Name); w == d {
			found.Hosts = append(found.Hosts, host)
		} else if override == nil {
			override = w
		}
	}
	if override != nil && found.Hosts == nil {
		found.harmless(fmt.Sprintf("It has no effect here, because %s overrides it.", override.Pos))
	}
	return found
}

// report completes an issue and keeps it, unless it is silenced.
func (c *checker) report(found *issue) {
	found.Rule = found.rule.ID
	if !c.applies(found.rule) || c.silenced(found.Finding) {
		return
	}
	if found.rule.Minor {
		found.Severity = Info
	}
	found.Message = found.message()
	where := place{rule: found.Rule, name: found.Name, replacement: found.Replacement}
	where.pos = inventory.Position{File: found.File, Line: found.Line}
	if found.def != nil {
		where.column = found.def.Column
	}
	if first := c.placed[where]; first != nil && found.Line > 0 {
		first.Hosts = append(first.Hosts, found.Hosts...)
		if rank(found.Severity) < rank(first.Severity) {
			first.Severity, first.Message = found.Severity, found.Message
		}
		return
	}
	if found.def == nil || !found.def.Secret {
		found.Source = c.sources.excerpt(found.File, found.Line)
	}
	c.placed[where] = found
	c.issues = append(c.issues, found)
}
