package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja/syntax"
)

func stringFilters() table {
	return table{
		"lower":      converting(lower),
		"upper":      converting(upper),
		"capitalize": converting(capitalize),
		"title": converting(func(s string) string {
			return titleCase(s, func(r rune) bool { return syntax.IsSpace(r) || strings.ContainsRune("-({[<", r) })
		}),
		"trim":    define("chars?", func(c *call) any { return strings.TrimFunc(c.text(c.value), c.trimmed()) }),
		"center":  define("width?", func(c *call) any { return c.center(c.text(c.value), c.intOr("width", 80), " ") }),
		"split":   define("sep? maxsplit?", split),
		"indent":  define("width? first? blank?", indent),
		"format":  define("* **", formatFilter),
		"replace": define("old new count?", replaceFilter),
	}
}

func stringMethods() table {
	return table{
		"lower":      converting(lower),
		"upper":      converting(upper),
		"capitalize": converting(capitalize),
		"title": converting(func(s string) string {
			return titleCase(s, func(r rune) bool { return !unicode.IsLower(r) && !unicode.IsUpper(r) })
		}),
		"strip":        trimming(strings.TrimFunc),
		"lstrip":       trimming(strings.TrimLeftFunc),
		"rstrip":       trimming(strings.TrimRightFunc),
		"removeprefix": searching(strings.TrimPrefix),
		"removesuffix": searching(strings.TrimSuffix),
		"startswith":   affixTest(strings.HasPrefix),
		"endswith":     affixTest(strings.HasSuffix),
		"count":        searching(func(s, sub string) int64 { return int64(strings.Count(s, sub)) }),
		"find":         searching(func(s, sub string) int64 { return runeOffset(s, strings.Index(s, sub)) }),
		"rfind":        searching(func(s, sub string) int64 { return runeOffset(s, strings.LastIndex(s, sub)) }),
		"index":        searching(func(s, sub string) int64 { return runeOffset(s, found(strings.Index(s, sub))) }),
		"rindex":       searching(func(s, sub string) int64 { return runeOffset(s, found(strings.LastIndex(s, sub))) }),
		"partition":    define("sep /", func(c *call) any { return c.partition(strings.Index, 0) }),
		"rpartition":   define("sep /", func(c *call) any { return c.partition(strings.LastIndex, 2) }),
		"split":        define("sep? maxsplit?", split),
		"rsplit":       define("sep? maxsplit?", splitFromRight),
		"splitlines":   define("", func(c *call) any { return listOf(c.lines(c.subject())) }),
		"format":       define("* **", braceFormat),
		"zfill":        define("width /", zeroFill),
		"ljust":        define("width fill? /", func(c *call) any { return c.pad(c.subject(), '<', c.intOr("width", 0), c.fill()) }),
		"rjust":        define("width fill? /", func(c *call) any { return c.pad(c.subject(), '>', c.intOr("width", 0), c.fill()) }),
		"center":       define("width fill? /", func(c *call) any { return c.center(c.subject(), c.intOr("width", 0), c.fill()) }),
		"islower":      define("", func(c *call) any { return isLower(c.subject()) }),
		"isupper":      define("", func(c *call) any { return isUpper(c.subject()) }),
		"isspace":      classTest(syntax.IsSpace),
		"isalpha":      classTest(unicode.IsLetter),
		"isalnum":      classTest(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"isdecimal":    classTest(unicode.IsDigit),
		"isdigit isnumeric": classTest(func(r rune) bool {
			if r >= utf8.RuneSelf {
				panic(unsupported("isdigit or isnumeric beyond ASCII"))
			}
			return unicode.IsDigit(r)
		}),
		"replace": define("old new count? /", func(c *call) any {
			return c.replace(c.subject(), c.str("old"), c.str("new"), c.intOr("count", -1))
		}),
		"join": define("items /", func(c *call) any {
			texts := transform(c.iterate(c.arg("items")), func(v any) string { return c.asString(v, "an element") })
			return c.join(texts, c.subject())
		}),
	}.refusing(`casefold encode expandtabs format_map isascii isidentifier isprintable istitle maketrans
		swapcase translate`)
}

func converting(convert func(string) string) *builtin {
	return define("", func(c *call) any { return convert(c.text(c.value)) })
}

func searching[T any](search func(s, sub string) T) *builtin {
	return define("sub /", func(c *call) any { return search(c.subject(), c.str("sub")) })
}

func trimming(trim func(string, func(rune) bool) string) *builtin {
	return define("chars? /", func(c *call) any { return trim(c.subject(), c.trimmed()) })
}

func affixTest(has func(s, affix string) bool) *builtin {
	return define("affix /", func(c *call) any {
		affixes, ok := c.arg("affix").(tuple)
		if !ok {
			affixes = c.args
		}
		return slices.ContainsFunc(c.iterate(affixes), func(v any) bool { return has(c.subject(), c.asString(v, "the argument")) })
	})
}

func classTest(inClass func(rune) bool) *builtin {
	return define("", func(c *call) any { return c.subject() != "" && strings.TrimLeftFunc(c.subject(), inClass) == "" })
}

func trimSpace(s string) string { return strings.TrimFunc(s, syntax.IsSpace) }

// trimmed returns a test for the characters to strip.
func (c *call) trimmed() func(rune) bool {
	if c.arg("chars") == nil {
		return syntax.IsSpace
	}
	chars := c.str("chars")
	return func(r rune) bool {
		c.read(len(chars))
		return strings.ContainsRune(chars, r)
	}
}

func runeOffset(s string, i int) int64 {
	if i < 0 {
		return -1
	}
	return int64(utf8.RuneCountInString(s[:i]))
}

func found(i int) int {
	if i < 0 {
		panic(failed("the method str.index: the substring is not there"))
	}
	return i
}

func (c *call) separator() string {
	if c.str("sep") == "" {
		panic(c.failed("the separator is empty"))
	}
	return c.str("sep")
}

// partition cuts the receiver at a separator. Without one, the receiver goes to the place whole.
func (c *call) partition(find func(s, sep string) int, whole int) tuple {
	s, sep := c.subject(), c.separator()
	if i := find(s, sep); i >= 0 {
		return tuple{s[:i], sep, s[i+len(sep):]}
	}
	parts := tuple{"", "", ""}
	parts[whole] = s
	return parts
}

func split(c *call) any { return listOf(c.split(func(s string) string { return s })) }

func splitFromRight(c *call) any {
	mirror := func(s string) string { return string(sliceOf([]rune(s), nil, nil, int64(-1))) }
	parts := transform(c.split(mirror), mirror)
	slices.Reverse(parts)
	return listOf(parts)
}

// split cuts the value from the left, after view is applied to it and to the separator.
func (c *call) split(view func(string) string) (parts []string) {
	s, cuts := view(c.subject()), c.intOr("maxsplit", -1)
	if cuts < 0 || cuts > len(s) {
		cuts = len(s)
	}
	if c.arg("sep") != nil {
		sep := view(c.separator())
		c.step(min(cuts, strings.Count(s, sep)))
		return strings.SplitN(s, sep, cuts+1)
	}
	for s = strings.TrimLeftFunc(s, syntax.IsSpace); s != ""; s = strings.TrimLeftFunc(s, syntax.IsSpace) {
		c.step(1)
		end := strings.IndexFunc(s, syntax.IsSpace)
		if end < 0 || len(parts) == cuts {
			end = len(s)
		}
		parts, s = append(parts, s[:end]), s[end:]
	}
	return parts
}

// lines is Python's splitlines.
func (e *evaluator) lines(s string) (lines []string) {
	for s = strings.ReplaceAll(s, "\r\n", "\n"); s != ""; {
		e.step(1)
		end := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, s)
		}
		_, width := utf8.DecodeRuneInString(s[end:])
		lines, s = append(lines, s[:end]), s[end+width:]
	}
	return lines
}

// indentation returns the argument if it is a string, or else that many spaces.
func (c *call) indentation(name string, otherwise int) string {
	if s, ok := c.arg(name).(string); ok {
		return s
	}
	return c.repeat(" ", c.intOr(name, otherwise))
}

func indent(c *call) any {
	prefix, lines := c.indentation("width", 4), c.lines(c.subject()+"\n")
	c.reserve(len(lines), len(prefix))
	for i, line := range lines {
		if i == 0 && c.flag("first") || i > 0 && (line != "" || c.flag("blank")) {
			lines[i] = prefix + line
		}
	}
	return c.join(lines, "\n")
}

func replaceFilter(c *call) any {
	count := -1
	if c.arg("count") != nil {
		count = c.intOr("count", count)
	}
	return c.replace(c.text(c.value), c.text(c.arg("old")), c.text(c.arg("new")), count)
}

func (e *evaluator) replace(s, old, replacement string, count int) string {
	if matches := strings.Count(s, old); count < 0 || count > matches {
		count = matches
	}
	e.reserve(1, len(s)+count*(len(replacement)-len(old)))
	return strings.Replace(s, old, replacement, count)
}

func (c *call) fill() string {
	fill := c.strOr("fill", " ")
	if utf8.RuneCountInString(fill) != 1 {
		panic(c.failed("the fill must be one character"))
	}
	return fill
}

// pad fills s to a width. The alignment is <, > or ^, as in a format.
func (e *evaluator) pad(s string, align byte, width int, fill string) string {
	gap := max(width, 0) - utf8.RuneCountInString(s)
	left := 0
	switch align {
	case '>':
		left = gap
	case '^':
		left = gap / 2
	}
	return e.repeat(fill, left) + s + e.repeat(fill, gap-left)
}

// center differs from ^ in that an odd width gets its odd fill on the left.
func (e *evaluator) center(s string, width int, fill string) string {
	if n := utf8.RuneCountInString(s); width > n && width%2 == 1 && n%2 == 0 {
		s = fill + s
	}
	return e.pad(s, '^', width, fill)
}

func zeroFill(c *call) any {
	sign, digits := cutSign(c.subject())
	return sign + c.pad(digits, '>', max(c.intOr("width", 0), 0)-len(sign), "0")
}

func cutSign(s string) (sign, rest string) {
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		return s[:1], s[1:]
	}
	return "", s
}
