package deprecations

import (
	"cmp"
	"fmt"
	"regexp"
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

	issues []*issue
	placed map[place]*issue
}

// An issue is a Finding with what it takes to fix it.
type issue struct {
	Finding
	rule *rules.Rule
	def  *inventory.Definition // nil for a group
	// remedy mends all issues of this rule and name; nil if a person must.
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
	return c, nil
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
	slices.SortStableFunc(c.issues, func(a, b *issue) int {
		return cmp.Or(cmp.Compare(rank(a.Severity), rank(b.Severity)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return c.issues
}

func rank(s Severity) int { return slices.Index([]Severity{Error, Warning, Info}, s) }

func (c *checker) applies(rule *rules.Rule) bool { return rule.Since() <= c.target }

// at starts an issue about a definition: a warning, on the hosts where it wins.
func (c *checker) at(d *inventory.Definition, rule *rules.Rule, message string) *issue {
	found := &issue{rule: rule, def: d, Finding: Finding{
		Severity: Warning, Name: d.Name, File: d.Pos.File, Line: d.Pos.Line,
		Replacement: rule.Replacement(d.Name), Message: message,
	}}
	var rival *inventory.Definition
	for _, host := range c.view.HostsOf(d) {
		if w := winner(c.view, host, d.Name); w == d {
			found.Hosts = append(found.Hosts, host)
		} else if rival == nil {
			rival = w
		}
	}
	if rival != nil && found.Hosts == nil {
		found.harmless(fmt.Sprintf("Here %s overrides it.", rival.Pos))
	}
	return found
}

func (i *issue) harmless(why string) {
	if i.Severity != Info {
		i.Severity = Info
		i.Message += " " + why
	}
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
	found.Message += " " + found.rule.Advice
	where := place{found.Rule, found.Name, found.Replacement, inventory.Position{File: found.File, Line: found.Line}, 0}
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

func (c *checker) silenced(f Finding) bool {
	return slices.Contains(c.Ignore, f.Rule) || slices.Contains(c.Ignore, f.Name) || c.sources.silences(f)
}

// effect says what the target release does with subject.
func (c *checker) effect(rule *rules.Rule, subject string) string {
	effect := rule.EffectIn(c.target)
	switch {
	case effect == rules.Works:
		return fmt.Sprintf("Kubespray %s deprecated %s, which still works.", rule.Deprecated, subject)
	case c.target == rule.RefusedIn, rule.Removed == rules.Next:
		return fmt.Sprintf("Kubespray %s %s %s.", c.target, effect.Verb(), subject)
	case effect == rules.Ignored:
		return fmt.Sprintf("Since %s, Kubespray %s %s.", max(rule.Removed, rule.RefusedIn+1), effect.Verb(), subject)
	}
	return fmt.Sprintf("Since %s, Kubespray %s %s.", rule.Removed, effect.Verb(), subject)
}

var callsLookup = regexp.MustCompile(`\b(lookup|query|q)\s*\(`)

// value is what a definition says, if that can be told without a vault
// password or a lookup. A template is evaluated on the first host where it wins.
func (c *checker) value(d *inventory.Definition) (inventory.Value, bool) {
	if data, ok := d.Literal(); ok {
		return inventory.Value{Data: data, Definition: d, Secret: d.Secret}, true
	}
	for _, name := range c.needs(d.Name) {
		for _, used := range c.byName[name] {
			if _, literal := used.Literal(); !literal && (used.Secret || callsLookup.MatchString(used.Text)) {
				return inventory.Value{}, false
			}
		}
	}
	for _, host := range c.view.HostsOf(d) {
		if winner(c.view, host, d.Name) == d {
			value, ok, err := c.Vars.Lookup(host, d.Name)
			return value, ok && err == nil
		}
	}
	return inventory.Value{}, false
}

// needs lists a variable and all that any of its definitions use.
func (c *checker) needs(name string) []string {
	return closure(name, func(name string) []*inventory.Definition { return c.byName[name] })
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
