package jinja

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/pyregexp"
)

var groupArgument = regexp.MustCompile(`^\\(?:g<([A-Za-z_]\w*)>|(\d+))$`)

func regexpFilters() table {
	return table{
		"regex_replace": define("pattern? replacement? ignorecase? multiline? count? mandatory_count?", regexReplace),
		"regex_findall": define("regex multiline? ignorecase?", regexFindAll),
		"regex_search":  define("regex * **", regexSearch),
		"regex_escape":  define("re_type?", regexEscape),
	}
}

func regexpTests() table {
	const options = "pattern? ignorecase? multiline?"
	return table{
		"match":  define(options, func(c *call) any { return c.matches("match") }),
		"search": define(options, func(c *call) any { return c.matches("search") }),
		"regex":  define(options+" match_type?", func(c *call) any { return c.matches(c.strOr("match_type", "search")) }),
	}
}

func (c *call) compile(param string) *pyregexp.Regexp {
	pattern := pyregexp.Pattern{Source: c.str(param), IgnoreCase: c.flag("ignorecase"), Multiline: c.flag("multiline")}
	re := must(c.template.regexps.Compile(pattern))
	c.step(re.Size())
	return re
}

// findMatches returns up to limit matches, and charges for the most work that they can take.
func (c *call) findMatches(re *pyregexp.Regexp, text string, limit int) []pyregexp.Match {
	c.read(saturatingProduct(len(text)+1, re.Size()))
	perMatch := re.Reread(len(text)) * re.Size()
	affordable := min(c.work/perMatch, c.steps/(re.Groups()+1)) + 1
	matches := must(re.Find(text, min(limit, affordable)))
	c.step(len(matches) * (re.Groups() + 1))
	c.read(len(matches) * perMatch)
	return matches
}

func (c *call) matches(kind string) bool {
	if kind != "match" && kind != "search" {
		panic(c.unsupported("a match_type other than match and search"))
	}
	found := c.findMatches(c.compile("pattern"), c.text(c.value), 1)
	return len(found) > 0 && (kind == "search" || found[0].Start() == 0)
}

func regexReplace(c *call) any {
	re, text := c.compile("pattern"), c.text(c.value)
	replacement := must(re.Replacement(c.str("replacement")))
	limit := c.intOr("count", 0)
	if limit < 0 {
		panic(c.unsupported("a negative count"))
	}
	matches := c.findMatches(re, text, cmp.Or(limit, math.MaxInt))
	if want := c.intOr("mandatory_count", 0); want != 0 && want != len(matches) {
		panic(c.failed("the number of matches is not mandatory_count"))
	}
	c.step(len(matches) * len(replacement))
	var out strings.Builder
	copied := 0
	for _, m := range matches {
		c.write(&out, text[copied:m.Start()])
		replacement.Expand(m, func(piece string) { c.write(&out, piece) })
		copied = m.End()
	}
	c.write(&out, text[copied:])
	return out.String()
}

func regexFindAll(c *call) any {
	re := c.compile("regex")
	return transform(c.findMatches(re, c.text(c.value), math.MaxInt), func(m pyregexp.Match) any {
		if re.Groups() <= 1 {
			text, _ := m.Group(re.Groups())
			return text
		}
		groups := make(tuple, re.Groups())
		for i := range groups {
			groups[i], _ = m.Group(i + 1)
		}
		return groups
	})
}

func regexSearch(c *call) any {
	c.onlyKeywords("regex", "ignorecase", "multiline")
	names := transform(c.rest(), func(arg any) string {
		m := groupArgument.FindStringSubmatch(c.asString(arg, "a group"))
		if m == nil {
			panic(c.unsupported(`a group not written as \1 or \g<name>`))
		}
		return m[1] + m[2]
	})
	re := c.compile("regex")
	found := c.findMatches(re, c.text(c.value), 1)
	if len(found) == 0 {
		return nil
	}
	group := func(name string) any {
		if text, ok := found[0].Group(must(re.Group(name))); ok {
			return text
		}
		return nil
	}
	if len(names) == 0 {
		return group("0")
	}
	return transform(names, group)
}

func regexEscape(c *call) any {
	special := "()[]{}?*+-|^$\\.&~# \t\n\r\v\f"
	switch c.strOr("re_type", "python") {
	case "python":
	case "posix_basic":
		special = `].[^$*\`
	default:
		panic(c.failed("re_type must be python or posix_basic"))
	}
	var out strings.Builder
	for _, r := range c.text(c.value) {
		if strings.ContainsRune(special, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
