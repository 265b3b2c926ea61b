package deprecations

import (
	"fmt"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// checkGroups reports each legacy group once, where it is first named.
func (c *checker) checkGroups() {
	for _, rule := range c.rules.All {
		if rule.Kind != rules.Group {
			continue
		}
		for _, name := range rule.Names {
			c.checkGroup(rule, name)
		}
	}
}

func (c *checker) checkGroup(rule *rules.Rule, name string) {
	found := &issue{rule: rule, remedy: (*fixer).renameGroup, Finding: Finding{
		Severity: Warning, Name: name, Replacement: rule.Replacement(name), Hosts: c.inv.Group(name),
	}}
	if mentions := c.inv.GroupMentions(name); len(mentions) > 0 {
		found.File, found.Line = mentions[0].File, mentions[0].Line
		found.problem = isDeprecated("The group name " + name)
		c.reportDeprecated(found)
		return
	}
	for _, d := range c.defs {
		if d.Scope == inventory.ScopeGroup && d.Owner == name {
			found.File, found.Line, found.def = d.Pos.File, d.Pos.Line, d
			found.problem = fmt.Sprintf("These variables apply to no host, because the inventory has no group %s.", name)
			found.action = useOrRemove(found.Replacement)
			c.report(found)
			return
		}
	}
}
