package jinja

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// text is Python's str().
func (e *evaluator) text(v any) string {
	if s, ok := scalarText(v); ok {
		return s
	}
	if isBlank(v) {
		return ""
	}
	return e.repr(v)
}

func scalarText(v any) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case nil:
		return "None", true
	case bool:
		if v {
			return "True", true
		}
		return "False", true
	case int64:
		return strconv.FormatInt(v, 10), true
	case float64:
		return floatText(v), true
	}
	return "", false
}

func floatText(f float64) string {
	switch size := math.Abs(f); {
	case !isFinite(f):
		return strings.ToLower(strings.TrimPrefix(fmt.Sprint(f), "+"))
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

// join is strings.Join within the limits.
func (e *evaluator) join(parts []string, separator string) string {
	size := 0
	for _, part := range parts {
		size += len(part) + len(separator)
	}
	e.reserve(1, size)
	return strings.Join(parts, separator)
}

// write appends to out within the limits.
func (e *evaluator) write(out *strings.Builder, parts ...string) {
	for _, part := range parts {
		e.read(len(part))
		e.fit(out.Len() + len(part))
		out.WriteString(part)
	}
}

// repr is Python's repr().
func (e *evaluator) repr(v any) string {
	var out strings.Builder
	e.writeRepr(&out, v)
	return out.String()
}

func (e *evaluator) writeRepr(out *strings.Builder, v any) {
	e.step(1)
	e.enter()
	defer e.leave()
	switch typed := need(v).(type) {
	case string:
		e.write(out, quoteString(typed))
	case nil, bool, int64, float64:
		e.write(out, e.text(v))
	case []any, *mutableList:
		items, _ := asList(v)
		e.writeItems(out, "[", items, "]")
	case tuple:
		if len(typed) == 1 {
			e.writeItems(out, "(", typed, ",)")
		} else {
			e.writeItems(out, "(", typed, ")")
		}
	case *Dict, Mapping:
		e.writeEntries(out, e.dict(v))
	default:
		panic(unsupported("a %s as text", typeName(v)))
	}
}

func (e *evaluator) writeItems(out *strings.Builder, opening string, items []any, closing string) {
	e.write(out, opening)
	for i, item := range items {
		if i > 0 {
			e.write(out, ", ")
		}
		e.writeRepr(out, item)
	}
	e.write(out, closing)
}

func (e *evaluator) writeEntries(out *strings.Builder, d *Dict) {
	e.write(out, "{")
	separator := ""
	for key, value := range d.All() {
		e.write(out, separator, e.repr(key), ": ")
		e.writeRepr(out, value)
		separator = ", "
	}
	e.write(out, "}")
}

func quoteString(s string) string {
	quote := '\''
	if strings.Contains(s, "'") && !strings.Contains(s, `"`) {
		quote = '"'
	}
	var out strings.Builder
	out.WriteRune(quote)
	for _, r := range s {
		switch {
		case r == quote || r == '\\':
			out.WriteByte('\\')
			out.WriteRune(r)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xff && r != '\n' && r != '\r' && r != '\t':
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	out.WriteRune(quote)
	return out.String()
}
