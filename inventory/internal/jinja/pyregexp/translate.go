package pyregexp

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

var (
	// sharedGroup is the groups that mean the same to both. Flags without a group must open the pattern.
	sharedGroup  = regexp.MustCompile(`^\(\?(:|P<[A-Za-z_]\w*>|[ims]*(-[ims]+)?:)`)
	leadingFlags = regexp.MustCompile(`^(\(\?[ims]+\))*`)
	sharedEscape = regexp.MustCompile(`^\\([AbBdDsSwWafnrtvz]|x[[:xdigit:]]{2}|[[:punct:][:space:]])`)
	repetition   = regexp.MustCompile(`^\{(\d*)(,?)(\d*)\}`)
	unicodeAware = regexp.MustCompile(`\\[bBdDsSwW]|\(\?[ms]*i`)
	escapedRange = regexp.MustCompile(`^\\[dDsSwW]-[^]]`)
)

// translate returns a pattern in RE2's syntax.
func translate(p Pattern) (string, error) {
	var out strings.Builder
	if p.IgnoreCase {
		out.WriteString("(?i)")
	}
	if p.Multiline {
		out.WriteString("(?m)")
	}
	flags := leadingFlags.FindString(p.Source)
	out.WriteString(flags)
	t := translator{rest: p.Source[len(flags):]}
	for t.rest != "" {
		piece, err := t.next()
		if err != nil {
			return "", err
		}
		out.WriteString(piece)
	}
	return out.String(), nil
}

type translator struct {
	rest    string
	inClass bool
}

// take consumes n bytes and returns them.
func (t *translator) take(n int) string {
	taken := t.rest[:n]
	t.rest = t.rest[n:]
	return taken
}

func (t *translator) next() (string, error) {
	switch c := t.rest[0]; {
	case c == '\\':
		return t.escape()
	case t.inClass && c == '[': // not the start of [:alpha:]
		return `\` + t.take(1), nil
	case t.inClass:
		t.inClass = c != ']'
	case c == '[':
		t.inClass = true
		members := strings.TrimPrefix(strings.TrimPrefix(t.rest[1:], "^"), "]")
		return t.take(len(t.rest) - len(members)), nil
	case c == '{':
		return t.braces(), nil
	case strings.HasPrefix(t.rest, "(?") && !sharedGroup.MatchString(t.rest):
		return "", unsupportedError("a (? group such as lookahead or lookbehind")
	}
	return t.take(1), nil
}

func (t *translator) escape() (string, error) {
	switch shared := sharedEscape.FindString(t.rest); {
	case t.inClass && escapedRange.MatchString(t.rest):
		return "", unsupportedError(`a range that starts with \d, \s or \w`)
	case shared != "":
		return t.take(len(shared)), nil
	case strings.HasPrefix(t.rest, `\Z`):
		return strings.ToLower(t.take(2)), nil
	}
	return "", unsupportedError("a backreference or a rare backslash escape")
}

// braces writes out the bounds that Python lets a repetition omit or pad with zeros.
func (t *translator) braces() string {
	m := repetition.FindStringSubmatch(t.rest)
	if m == nil || m[0] == "{}" {
		return `\` + t.take(1)
	}
	t.take(len(m[0]))
	number := func(digits string) string { return cmp.Or(strings.TrimLeft(digits, "0"), "0") }
	if m[3] != "" {
		m[3] = number(m[3])
	}
	return "{" + number(m[1]) + m[2] + m[3] + "}"
}

// analysis is what matching must know of a pattern.
type analysis struct {
	size         int
	matchesEmpty bool
	readsAhead   bool
	asciiOnly    bool // RE2's classes know only ASCII, and Python's know Unicode
}

func analyze(source string, tree *syntax.Regexp) (analysis, error) {
	names := slices.DeleteFunc(tree.CapNames(), func(name string) bool { return name == "" })
	if slices.Sort(names); len(slices.Compact(slices.Clone(names))) < len(names) {
		return analysis{}, unsupportedError("giving two groups one name")
	}
	if anywhere(tree, repeatsEmpty) {
		return analysis{}, unsupportedError("repeating something that can match nothing")
	}
	return analysis{size(tree), matchesEmpty(tree), readsAhead(tree), unicodeAware.MatchString(source)}, nil
}

func anywhere(re *syntax.Regexp, holds func(*syntax.Regexp) bool) bool {
	return holds(re) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return anywhere(sub, holds) })
}

func isUnbounded(re *syntax.Regexp) bool {
	return re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat && re.Max < 0
}

// readsAhead reports whether finding a match may mean reading far past its end, as for a*b|a.
// A final loop over single characters does not, since the match ends where the loop does.
func readsAhead(re *syntax.Regexp) bool {
	switch last := len(re.Sub) - 1; {
	case re.Op == syntax.OpConcat || re.Op == syntax.OpCapture:
		return anywhere(&syntax.Regexp{Sub: re.Sub[:last]}, isUnbounded) || readsAhead(re.Sub[last])
	case isUnbounded(re):
		return len(re.Sub[0].Sub) > 0
	}
	return anywhere(re, isUnbounded)
}

// repeatsEmpty finds loops such as (a*)*, which the two engines leave at different times.
func repeatsEmpty(re *syntax.Regexp) bool {
	return (re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat) && matchesEmpty(re.Sub[0])
}

func matchesEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !matchesEmpty(sub) })
	case syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, matchesEmpty)
	case syntax.OpRepeat:
		return re.Min == 0 || matchesEmpty(re.Sub[0])
	}
	return true
}

func size(re *syntax.Regexp) int {
	total := 1
	if re.Op == syntax.OpLiteral {
		total = len(re.Rune)
	}
	for _, sub := range re.Sub {
		total += size(sub)
	}
	if re.Op == syntax.OpRepeat {
		total *= max(re.Min, re.Max, 1)
	}
	return total
}

// loosenDollars makes each $ match before any line break, and reports whether that changed anything.
func loosenDollars(re *syntax.Regexp) (changed bool) {
	if re.Op == syntax.OpEndText && re.Flags&syntax.WasDollar != 0 {
		re.Op, changed = syntax.OpEndLine, true
	}
	for _, sub := range re.Sub {
		changed = loosenDollars(sub) || changed
	}
	return changed
}
