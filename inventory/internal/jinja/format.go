package jinja

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

var percentField = regexp.MustCompile(`^(\([^()]*\))?([-+ 0]*)(\d{0,9})(\.\d{0,3})?([sdifeExXor])`)

// field is how to format one value, in either of Python's two notations.
type field struct {
	verb      byte
	align     byte // <, > or ^; or = to fill between the sign and the digits
	fill      string
	plus      string // the sign of a number that is not negative
	width     int
	precision int // -1 if there is none
}

func newField(width, precision string) field {
	f := field{fill: " ", precision: -1}
	f.width, _ = strconv.Atoi(width)
	if precision != "" {
		f.precision, _ = strconv.Atoi(precision[1:])
	}
	return f
}

func (e *evaluator) formatField(f field, v any) string {
	if f.verb == 's' {
		s := e.text(v)
		if f.precision >= 0 {
			s = e.slice(s, nil, int64(f.precision), nil).(string)
		}
		return e.pad(s, f.align, f.width, f.fill)
	}
	sign, digits := cutSign(f.number(need(v)))
	if sign = cmp.Or(sign, f.plus); f.align == '=' {
		return sign + e.pad(digits, '>', f.width-len(sign), f.fill)
	}
	return e.pad(sign+digits, f.align, f.width, f.fill)
}

func (f field) number(v any) (text string) {
	base, integral := map[byte]int{'d': 10, 'x': 16, 'X': 16, 'o': 8, 'b': 2}[f.verb]
	n, isInt := asInt(v)
	x, isNumber := asFloat(v)
	switch {
	case integral && f.precision >= 0:
		panic(unsupported("a precision in the format of an integer"))
	case integral && isInt:
		text = strconv.FormatInt(n, base)
	case integral || !isNumber:
		panic(failed("the format %c does not take %s", f.verb, typeName(v)))
	case f.precision < 0:
		text = fixedFloat(x, f.verb, 6)
	default:
		text = fixedFloat(x, f.verb, f.precision)
	}
	if f.verb == 'X' {
		return strings.ToUpper(text)
	}
	return text
}

func fixedFloat(f float64, verb byte, precision int) string {
	if !isFinite(f) {
		panic(unsupported("formatting infinity or NaN"))
	}
	return strconv.FormatFloat(f, verb, precision, 64)
}

func formatFilter(c *call) any {
	if len(c.keywords) == 0 {
		return c.percentFormat(c.text(c.value), tuple(c.args))
	}
	if len(c.args) > 0 {
		panic(c.failed("it takes arguments or keywords, not both"))
	}
	return c.percentFormat(c.text(c.value), c.keywordDict())
}

// percentFormat is Python's format % operand.
func (e *evaluator) percentFormat(format string, operand any) string {
	args, isTuple := operand.(tuple)
	if !isTuple {
		args = tuple{operand}
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(format, "%")
		if e.write(&out, before); !found {
			break
		}
		if e.step(1); strings.HasPrefix(after, "%") {
			e.write(&out, "%")
			format = after[1:]
			continue
		}
		m := percentField.FindStringSubmatch(after)
		if m == nil {
			panic(unsupported("a %% format other than s, r, d, i, f, e, x and o with flags, width and precision"))
		}
		if m[1] != "" {
			args = tuple{e.namedOperand(operand, m[1][1:len(m[1])-1])}
		}
		if len(args) == 0 {
			panic(failed("the %% format has more fields than values"))
		}
		e.write(&out, e.percentValue(m, args[0]))
		args, format = args[1:], after[len(m[0]):]
	}
	// Python lets anything that can be indexed go unused, in case the format had named fields.
	if _, isRange := operand.(intRange); len(args) > 0 && !isRange && !isUndefined(operand) && !isContainer(need(operand)) {
		panic(failed("the %% format has fewer fields than values"))
	}
	return out.String()
}

func (e *evaluator) namedOperand(operand any, name string) any {
	v, ok := e.get(operand, name)
	if !ok {
		panic(failed("the %% format has no value for its field %s", e.mention(name)))
	}
	return v
}

func (e *evaluator) percentValue(m []string, v any) string {
	flags, f := m[2], newField(m[3], m[4])
	f.verb, f.align = m[5][0], '>'
	switch f.verb {
	case 'r':
		f.verb, v = 's', e.repr(v)
	case 'd', 'i':
		if x, ok := v.(float64); ok {
			v = truncate(x)
		}
		f.verb = 'd'
	}
	if strings.Contains(flags, "-") {
		f.align = '<'
	} else if strings.Contains(flags, "0") && f.verb != 's' {
		f.align, f.fill = '=', "0"
	}
	if strings.Contains(flags, "+") {
		f.plus = "+"
	} else if strings.Contains(flags, " ") {
		f.plus = " "
	}
	return e.formatField(f, v)
}
