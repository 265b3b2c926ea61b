package rules

import (
	"regexp"

	"github.com/etcdspray/etcdspray/internal/spec"
)

var (
	stringLiteral = regexp.MustCompile(`'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"`)
	liveName      = regexp.MustCompile(`(^|[^.\w])(oldSelf|asked)\b`)
	// fieldUse matches .name, a call such as .size(, ['name'] and 'name' in self; and else any string, to skip it.
	fieldUse = regexp.MustCompile(`\.\s*([A-Za-z_]\w*)(\s*\()?|\[\s*['"](\w+)['"]\s*\]|` +
		`['"](\w+)['"]\s+in\s+(\w+)\s*(?:[^.\w\s]|$)|` + stringLiteral.String())
)

// isTransition follows Kubernetes: a rule about the live cluster is checked only when there is one.
func (r *Rule) isTransition() bool {
	return liveName.MatchString(stringLiteral.ReplaceAllString(r.Rule+" "+r.MessageExpression, "''"))
}

// Fields lists the names that the rule selects, so that only those variables are evaluated.
func (r *Rule) Fields() []string {
	var names []string
	for _, match := range fieldUse.FindAllStringSubmatch(r.Rule+" "+r.MessageExpression, -1) {
		isCall := match[2] != ""
		inAsked := match[5] == "asked"
		if !isCall && !inAsked {
			names = append(names, match[1]+match[3]+match[4])
		}
	}
	return spec.Unique(names)
}
