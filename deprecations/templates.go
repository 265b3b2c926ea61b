package deprecations

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// The patterns that find something within a template. Their first group is what a fix replaces.

func variablePattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`\b(` + regexp.QuoteMeta(name) + `)\b`)
}

func groupPattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`['"](` + regexp.QuoteMeta(name) + `)\\?['"]`)
}

func filterPattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`\|\s*(` + regexp.QuoteMeta(name) + `)\b`)
}

// bareVersionPattern matches {{ name }} where no v comes before it.
func bareVersionPattern(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^v])()\{\{\s*` + regexp.QuoteMeta(name) + `\s*\}\}`)
}

// checkTemplate finds old variables, groups and filters that a definition uses.
func (c *checker) checkTemplate(d *inventory.Definition) {
	if _, literal := d.Literal(); literal || c.ruleOfKind(d.Name, rules.Removal) != nil {
		return
	}
	for _, name := range d.References() {
		c.checkUse(d, name)
	}
	for _, rule := range c.rules.All {
		switch {
		case rule.Kind == rules.Filter:
			c.checkWords(d, rule, "the filter", filterPattern, (*fixer).renameFilter)
		case rule.Kind == rules.Group && usesGroups(d):
			c.checkWords(d, rule, "the group", groupPattern, (*fixer).renameGroup)
		}
	}
}

func usesGroups(d *inventory.Definition) bool {
	return slices.Contains(d.References(), "groups") || slices.Contains(d.References(), "group_names")
}

func (c *checker) checkUse(d *inventory.Definition, name string) {
	rule := c.ruleOfKind(name, rules.Removal, rules.Rename)
	if name == kubeadmEnabledVar {
		rule = c.rules.ByID[kubeadmEnabledRule]
	}
	if rule == nil || rule.Readable {
		return
	}
	found := c.use(d, rule, name, variablePattern(name))
	if c.byName[name] == nil {
		found.addReason("The inventory does not define it.")
	} else {
		found.harmless("The inventory still defines it.")
	}
	if unused := c.unusedFeature(rule); rule.Kind == rules.Rename && unused != "" {
		found.harmless(fmt.Sprintf("It only had an effect with %s.", unused))
	} else if rule.Kind == rules.Rename {
		found.remedy = (*fixer).rename
	}
	c.reportDeprecated(found)
}

func (c *checker) checkWords(d *inventory.Definition, rule *rules.Rule, what string, pattern func(string) *regexp.Regexp, fix remedy) {
	text := d.Text
	if text == "" {
		text = c.sources.valueText(d)
	}
	for _, name := range rule.Names {
		if strings.Contains(text, name) && pattern(name).MatchString(text) {
			found := c.use(d, rule, what+" "+name, pattern(name))
			found.Name, found.Replacement, found.remedy = name, rule.Replacement(name), fix
			c.reportDeprecated(found)
		}
	}
}

// use starts an issue about the line on which a definition uses subject.
func (c *checker) use(d *inventory.Definition, rule *rules.Rule, subject string, pattern *regexp.Regexp) *issue {
	found := c.at(d, rule, fmt.Sprintf("%s uses %s, which is deprecated.", d.Name, subject))
	found.Name, found.Replacement = subject, rule.Replacement(subject)
	found.Line = c.sources.lineOf(d, pattern)
	return found
}

// upstreamPath matches a version that is a whole tag, or stands where release URLs have a v.
var upstreamPath = regexp.MustCompile(`(^|/(download|release|raw)/)\{\{\s*\w+_version\b`)

// checkURLs finds templates that were written when versions came with a v.
func (c *checker) checkURLs() {
	rule := c.rules.ByID["url-version-prefix"]
	for _, name := range rule.Names {
		for _, d := range c.byName[name] {
			for _, version := range d.References() {
				if c.isVersion(version) {
					c.checkURL(d, rule, version)
				}
			}
		}
	}
}

func (c *checker) checkURL(d *inventory.Definition, rule *rules.Rule, version string) {
	if !bareVersionPattern(version).MatchString(d.Text) || strings.Contains(d.Text, "v{{") {
		return
	}
	found := c.at(d, rule, fmt.Sprintf("%s relies on a leading v in %s.", d.Name, version))
	found.Replacement = fmt.Sprintf("v{{ %s }}", version)
	found.action = useOrRemove(found.Replacement)
	found.addReason("Since %s, Kubespray writes versions without the v.", rule.Removed)
	byDefault := c.byName[version] == nil || slices.ContainsFunc(found.Hosts, func(host string) bool {
		return winner(c.view, host, version) == nil
	})
	alreadyDropped := slices.ContainsFunc(c.byName[version], func(d *inventory.Definition) bool {
		text, literal := literalText(d)
		return literal && !prefixed.MatchString(text)
	})
	switch {
	case byDefault:
		found.remedy = (*fixer).addPrefix
	case !alreadyDropped || !upstreamPath.MatchString(d.Text):
		return // the version is reported, or the mirror has a layout of its own
	}
	c.report(found)
}
