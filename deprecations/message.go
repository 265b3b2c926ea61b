package deprecations

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
)

// message says what is wrong, what to do, and then why.
func (i *issue) message() string {
	sentences := slices.Concat([]string{i.problem, i.action}, i.reasons, []string{i.rule.Advice})
	sentences = slices.DeleteFunc(sentences, func(s string) bool { return s == "" })
	return strings.Join(sentences, " ")
}

func (i *issue) addReason(format string, args ...any) {
	i.reasons = append(i.reasons, fmt.Sprintf(format, args...))
}

// harmless lowers an issue to a note, for the first reason that is given.
func (i *issue) harmless(why string) {
	if i.Severity != Info {
		i.Severity = Info
		i.reasons = append(i.reasons, why)
	}
}

func isDeprecated(subject string) string { return subject + " is deprecated." }

func useOrRemove(replacement string) string {
	if replacement == "" {
		return "Remove it."
	}
	return "Use " + replacement + "."
}

// reportDeprecated reports an old form, with its replacement and with what Kubespray does about it.
func (c *checker) reportDeprecated(found *issue) {
	if found.action == "" {
		found.action = useOrRemove(found.Replacement)
	}
	found.reasons = slices.Insert(found.reasons, 0, c.effect(found.rule))
	c.report(found)
}

// effect says what the target release does with the old form.
func (c *checker) effect(rule *rules.Rule) string {
	effect := rule.EffectIn(c.target)
	switch {
	case effect == rules.Works:
		return fmt.Sprintf("Kubespray deprecated it in %s, but still accepts it.", rule.Deprecated)
	case c.target == rule.RefusedIn, rule.Removed == rules.Next:
		return fmt.Sprintf("Kubespray %s %s it.", c.target, effect.Verb())
	case effect == rules.Ignored:
		return fmt.Sprintf("Since %s, Kubespray %s it.", max(rule.Removed, rule.RefusedIn+1), effect.Verb())
	}
	return fmt.Sprintf("Since %s, Kubespray %s it.", rule.Removed, effect.Verb())
}
