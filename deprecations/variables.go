package deprecations

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

var (
	prefixed = regexp.MustCompile(`^v(\d|\{\{)`)
	bareHash = regexp.MustCompile(`^([[:xdigit:]]{64}){1,2}$`)
)

// checkDefinition applies the rules that are about one variable and its value.
func (c *checker) checkDefinition(d *inventory.Definition) {
	for _, rule := range c.rules.ByVariable[d.Name] {
		if !c.applies(rule) {
			continue
		}
		switch rule.Kind {
		case rules.Removal, rules.Rename:
			c.checkOldName(d, rule)
		case rules.Value:
			c.checkValue(d, rule)
		case rules.Version:
			c.checkVersion(d, rule)
		case rules.Checksum:
			c.checkChecksum(d, rule)
		case rules.List:
			c.checkList(d, rule)
		}
	}
}

func (c *checker) checkOldName(d *inventory.Definition, rule *rules.Rule) {
	found := c.at(d, rule, isDeprecated(d.Name))
	harmless := hasHarmlessValue(d, rule)
	unused := c.unusedFeature(rule)
	switch {
	case harmless && rule.EffectIn(c.target) != rules.Refused:
		found.harmless("This value does no harm.")
	case unused != "":
		found.harmless(fmt.Sprintf("It only had an effect with %s.", unused))
	}
	switch {
	case rule.Kind == rules.Rename && unused == "":
		found.remedy = (*fixer).rename
	case rule.Kind == rules.Removal && harmless:
		found.remedy = (*fixer).remove
	}
	c.reportDeprecated(found)
}

// hasHarmlessValue reports whether nothing is lost when a definition is ignored.
func hasHarmlessValue(d *inventory.Definition, rule *rules.Rule) bool {
	if harmless, ok := rule.Harmless[d.Name]; ok && says(d, harmless) {
		return true
	}
	value, literal := d.Literal()
	return literal && isEmpty(value)
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case []any:
		return len(value) == 0
	case *inventory.Map:
		return value.Len() == 0
	}
	return false
}

// findUnusedFeature returns the setting that a rule's variables depended on, if no host can have it.
func (c *checker) findUnusedFeature(rule *rules.Rule) string {
	for name, value := range rule.With {
		if !slices.ContainsFunc(c.byName[name], func(d *inventory.Definition) bool {
			_, literal := d.Literal()
			return !literal || says(d, value)
		}) {
			return name + ": " + value
		}
	}
	return ""
}

func (c *checker) checkValue(d *inventory.Definition, rule *rules.Rule) {
	value := c.value(d)
	text, _ := value.Data.(string)
	if !slices.Contains(rule.Values, text) {
		return
	}
	subject := d.Name + ": " + text
	if value.Secret {
		subject = "This value of " + d.Name
	}
	found := c.at(d, rule, isDeprecated(subject))
	if found.Replacement == "" {
		found.action = "Use another value."
	}
	c.reportDeprecated(found)
}

func (c *checker) checkVersion(d *inventory.Definition, rule *rules.Rule) {
	text, written := d.Text, prefixed.MatchString(d.Text)
	// A version that is copied from another is reported there.
	if !written && !slices.ContainsFunc(d.References(), c.isVersion) {
		value := c.value(d)
		text, _ = value.Data.(string)
	}
	if !prefixed.MatchString(text) {
		return
	}
	found := c.at(d, rule, isDeprecated("The leading v of "+d.Name))
	if written && strings.Count(text, ".") == 2 {
		found.Replacement = d.Name + ": " + text[1:]
	} else if written {
		found.Replacement = fmt.Sprintf("%s: %q", d.Name, text[1:]) // 1.30 would be a number
	}
	if written || d.Secret {
		found.remedy = (*fixer).dropPrefix
	}
	c.reportDeprecated(found)
}

// isVersion reports whether a variable is one of the versions that lost their v.
func (c *checker) isVersion(name string) bool { return c.ruleOfKind(name, rules.Version) != nil }

func (c *checker) ruleOfKind(name string, kinds ...rules.Kind) *rules.Rule {
	for _, rule := range c.rules.ByVariable[name] {
		if slices.Contains(kinds, rule.Kind) {
			return rule
		}
	}
	return nil
}

func (c *checker) checkChecksum(d *inventory.Definition, rule *rules.Rule) {
	if text, _ := literalText(d); bareHash.MatchString(text) {
		found := c.at(d, rule, isDeprecated(d.Name+" without an algorithm"))
		found.Replacement, found.remedy = algorithmOf(text)+"<hex>", (*fixer).addAlgorithm
		c.reportDeprecated(found)
	}
}

func algorithmOf(hash string) string { return fmt.Sprintf("sha%d:", 4*len(hash)) }

var disabled = regexp.MustCompile(`(?i)\benabled["']?\s*:\s*(false|no|off)\b`)

// checkList reads the text as well, since the sample's map is full of templates.
func (c *checker) checkList(d *inventory.Definition, rule *rules.Rule) {
	value := c.value(d)
	settings, isMap := value.Data.(*inventory.Map)
	written := c.sources.valueText(d)
	if isMap && settings.Len() == 0 || !isMap && (value.Data != nil || !strings.Contains(written, "source_dir")) {
		return
	}
	found := c.at(d, rule, isDeprecated(d.Name+" as a map"))
	if disabled.MatchString(written) {
		found.remedy = (*fixer).remove
	}
	c.reportDeprecated(found)
}

// checkDefaults tells those who are moving to a release which of its new defaults they get.
func (c *checker) checkDefaults() {
	if c.Target == "" {
		return
	}
	for _, rule := range c.rules.All {
		if rule.Kind != rules.Default || rule.Removed != c.target || c.byName[rule.Names[0]] != nil {
			continue
		}
		name := rule.Names[0]
		found := &issue{rule: rule, Finding: Finding{Severity: Info, Name: name}}
		found.problem = fmt.Sprintf("%s is not set, and Kubespray %s changed its default from %s to %s.",
			name, c.target, rule.Old, rule.New)
		if mentions := c.inv.GroupMentions(etcdGroup); len(mentions) > 0 {
			found.File = mentions[0].File
		}
		c.report(found)
	}
}
