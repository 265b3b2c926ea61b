package jinja

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const preRelease = `(?:0|[1-9]\d*|\d*[A-Za-z-][\dA-Za-z-]*)`

var (
	looseComponent  = regexp.MustCompile(`\d+|[a-z]+|[^\da-z.]+`)
	strictVersion   = regexp.MustCompile(`^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$`)
	semanticVersion = regexp.MustCompile(`^(0|[1-9]\d*)\.(0|[1-9]\d*)\.(0|[1-9]\d*)` +
		`(?:-(` + preRelease + `(?:\.` + preRelease + `)*))?(?:\+[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)?$`)
)

func versionTests() table {
	return table{"version version_compare": define("version operator? strict? version_type?", compareVersions)}
}

func compareVersions(c *call) any {
	if !truthy(c.value) || !c.flag("version") {
		panic(c.failed("a version is empty"))
	}
	op, parse := c.versionOperator(), c.versionParser()
	return satisfies(op, c.compare(parse(asciiDigits(c.text(c.value))), parse(asciiDigits(c.text(c.arg("version"))))))
}

func (c *call) versionOperator() string {
	switch op := c.strOr("operator", "eq"); op {
	case "==", "=", "eq":
		return "=="
	case "!=", "<>", "ne":
		return "!="
	case "<", "lt":
		return "<"
	case "<=", "le":
		return "<="
	case ">", "gt":
		return ">"
	case ">=", "ge":
		return ">="
	default:
		panic(c.failed("there is no operator %s", c.mention(op)))
	}
}

// versionParser returns a function that makes a version into a list that sorts as the version does.
func (c *call) versionParser() func(string) []any {
	switch kind := c.arg("version_type"); {
	case kind != nil && c.arg("strict") != nil:
		panic(c.failed("it takes strict or version_type, not both"))
	case kind == "strict" || c.flag("strict"):
		return c.strictVersion
	case kind == "semver" || kind == "semantic":
		return c.semanticVersion
	case kind == "loose" || !truthy(kind):
		return c.looseVersion
	default:
		panic(c.unsupported("the version_type %s", c.mention(kind)))
	}
}

func numberOrWord(s string) any {
	if strings.Trim(s, "0123456789") != "" {
		return s
	}
	n, _ := parseInt(cmp.Or(s, "0"), 10)
	return n
}

func (c *call) looseVersion(s string) []any {
	c.step(len(s))
	return transform(looseComponent.FindAllString(s, -1), numberOrWord)
}

// release sorts after the letters and markers of every pre-release.
const release = "~"

func (c *call) strictVersion(s string) []any {
	m := strictVersion.FindStringSubmatch(strings.TrimSuffix(s, "\n"))
	if m == nil {
		panic(c.failed("a version is not a strict one such as 1.2.3"))
	}
	m[4] = cmp.Or(m[4], release)
	return transform(m[1:], numberOrWord)
}

func (c *call) semanticVersion(s string) []any {
	c.step(len(s))
	m := semanticVersion.FindStringSubmatch(strings.TrimSuffix(s, "\n"))
	if m == nil {
		panic(c.failed("a version is not a semantic one such as 1.2.3"))
	}
	core := transform(m[1:4], numberOrWord)
	if m[4] == "" {
		return append(core, tuple{release})
	}
	return slices.Concat(core, transform(strings.Split(m[4], "."), func(part string) any {
		v := numberOrWord(part)
		return tuple{typeName(v), v} // "int" sorts before "str"
	}))
}
