package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

func nameOrConstant(t token) Expr {
	switch t.text {
	case "true", "True":
		return &Literal{true, t.offset}
	case "false", "False":
		return &Literal{false, t.offset}
	case "none", "None":
		return &Literal{nil, t.offset}
	}
	return &Name{t.text, t.offset}
}

func number(t token) Expr {
	var value any
	var err error
	if digits := strings.ReplaceAll(t.text, "_", ""); t.kind == tokenFloat {
		value, err = strconv.ParseFloat(digits, 64)
	} else {
		value, err = strconv.ParseInt(digits, 0, 64)
	}
	if err != nil {
		return &Unsupported{"a number beyond 64 bits"}
	}
	return &Literal{value, t.offset}
}

func (t token) isString() bool { return t.kind == tokenString || t.kind == tokenRawString }

// stringLiteral joins first with the strings that directly follow it.
func (p *parser) stringLiteral(first token) Expr {
	var value strings.Builder
	supported := true
	for t := first; ; t = p.next() {
		text := newlines.Replace(t.text[1 : len(t.text)-1])
		if t.kind == tokenRawString {
			value.WriteString(text)
		} else if !unescape(&value, text) {
			supported = false
		}
		if !p.peek().isString() {
			break
		}
	}
	if !supported {
		return &Unsupported{"a backslash escape in this string"}
	}
	return &Literal{value.String(), first.offset}
}

// unescape writes s with Python's backslash escapes decoded, and reports whether it knew them all.
func unescape(out *strings.Builder, s string) bool {
	for {
		before, after, found := strings.Cut(s, `\`)
		out.WriteString(before)
		if !found {
			return true
		}
		decoded, length, ok := escape(after)
		if !ok {
			return false
		}
		out.WriteString(decoded)
		s = after[length:]
	}
}

// escape decodes what follows a backslash. The lexer has made sure that something does.
func escape(s string) (decoded string, length int, ok bool) {
	const letters, meanings = `\'"abfnrtv`, "\\'\"\a\b\f\n\r\t\v"
	if i := strings.IndexByte(letters, s[0]); i >= 0 {
		return meanings[i : i+1], 1, true
	}
	switch c := s[0]; {
	case c == '\n':
		return "", 1, true
	case c == 'x' || c == 'u' || c == 'U':
		r, _, tail, err := strconv.UnquoteChar(`\`+s[:min(len(s), len("U0010ffff"))], 0)
		return string(r), min(len(s), len("U0010ffff")) - len(tail), err == nil
	case c >= '0' && c <= '7':
		digits := s[:min(len(s), 3)]
		length = len(digits) - len(strings.TrimLeft(digits, "01234567"))
		code, err := strconv.ParseInt(s[:length], 8, 32)
		return string(rune(code)), length, err == nil
	default:
		return `\`, 0, c != 'N' && c < utf8.RuneSelf
	}
}
