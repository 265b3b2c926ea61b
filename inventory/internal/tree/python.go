package tree

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	pythonInt    = regexp.MustCompile(`^(?i:0x(_?[0-9a-f])+|0o(_?[0-7])+|0b(_?[01])+|0(_?0)*|[1-9](_?\d)*)$`)
	pythonFloat  = regexp.MustCompile(strings.ReplaceAll(`^((D\.(D)?|\.D)([eE][-+]?D)?|D[eE][-+]?D)$`, "D", `\d(_?\d)*`))
	pythonNumber = regexp.MustCompile(`^(0[xX]\w*|[\d.]([eE][-+]|[\w.])*)`)
	pythonQuote  = regexp.MustCompile(`^(?i:(rb|br|r|b|u)?)('''|"""|'|")`)
	pythonEscape = regexp.MustCompile(`\\(U[[:xdigit:]]{8}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[0-7]{1,3}|.)`)
)

// ParseLiteral reads an INI value: a Python literal if it is one, else a string.
func ParseLiteral(s string, line int) *Node {
	p := &literalParser{rest: s, line: line}
	items, comma, ok := p.items("")
	switch {
	case !ok || len(items) == 0:
		return newString(s).at(line, 0)
	case comma:
		return newList(items).at(line, 0)
	}
	return items[0]
}

// literalParser needs no errors: what is no literal is a string.
type literalParser struct {
	rest        string
	line, depth int
}

func (p *literalParser) skipSpace() {
	p.rest = strings.TrimLeft(p.rest, " \t")
	if strings.HasPrefix(p.rest, "#") {
		p.rest = ""
	}
}

// accept consumes a token. The empty token is the end of the input.
func (p *literalParser) accept(token string) (ok bool) {
	p.skipSpace()
	if token == "" {
		return p.rest == ""
	}
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

// items reads values up to the closing token, and reports whether it met a comma.
func (p *literalParser) items(closing string) (items []*Node, comma, ok bool) {
	for !p.accept(closing) {
		item := p.value()
		if item == nil {
			return nil, false, false
		}
		items = append(items, item)
		if !p.accept(",") {
			return items, comma, p.accept(closing)
		}
		comma = true
	}
	return items, comma, true
}

func (p *literalParser) value() *Node {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxDepth {
		return nil
	}
	if node := p.atom(); node != nil {
		return node.at(p.line, 0)
	}
	return nil
}

func (p *literalParser) atom() *Node {
	switch {
	case p.accept("True"):
		return Of(true)
	case p.accept("False"):
		return Of(false)
	case p.accept("None"):
		return Of(nil)
	case p.accept("..."):
		return Of("...")
	case p.accept("["):
		return p.sequence("]")
	case p.accept("("):
		return p.sequence(")")
	case p.accept("{"):
		return p.dictOrSet()
	case p.accept("-"):
		return p.number("-")
	case p.accept("+"):
		return p.number("+")
	case pythonQuote.MatchString(p.rest):
		return p.strings()
	}
	return p.number("")
}

func (p *literalParser) sequence(closing string) *Node {
	items, comma, ok := p.items(closing)
	switch {
	case !ok:
		return nil
	case closing == ")" && len(items) == 1 && !comma:
		return items[0]
	}
	return newList(items)
}

func (p *literalParser) dictOrSet() *Node {
	var entries []Entry
	var members []*Node
	for !p.accept("}") {
		key := p.value()
		if key == nil || key.asKey() == nil {
			return nil
		}
		if p.accept(":") {
			value := p.value()
			if value == nil {
				return nil
			}
			entries = append(entries, Entry{Key: key.asKey(), Value: value})
		} else {
			members = append(members, key)
		}
		if !p.accept(",") && !strings.HasPrefix(p.rest, "}") {
			return nil
		}
	}
	switch {
	case members == nil:
		return newMap(entries)
	case entries != nil:
		return nil
	}
	seen := map[any]bool{}
	return newList(slices.DeleteFunc(members, func(n *Node) bool {
		key := n.asKey().Data
		repeated := seen[key]
		seen[key] = true
		return repeated
	}))
}

func (p *literalParser) number(sign string) *Node {
	p.skipSpace()
	written := pythonNumber.FindString(p.rest)
	p.rest = p.rest[len(written):]
	digits := sign + strings.ReplaceAll(written, "_", "")
	var node *Node
	switch {
	case len(written) > maxNumberLength:
		return nil
	case pythonInt.MatchString(written):
		node = parseInt(digits)
	case pythonFloat.MatchString(written):
		node = parseFloat(digits)
	default:
		return nil
	}
	node.Text = sign + written
	return node
}

// strings reads quoted strings, which join when they stand side by side.
func (p *literalParser) strings() *Node {
	var joined strings.Builder
	for {
		p.skipSpace()
		m := pythonQuote.FindStringSubmatch(p.rest)
		if m == nil {
			return newString(joined.String())
		}
		body, ok := p.quoted(len(m[0]), m[2])
		if ok && !strings.ContainsAny(m[1], "rR") {
			body, ok = unescape(body, true)
		}
		if !ok {
			return nil
		}
		joined.WriteString(body)
	}
}

func (p *literalParser) quoted(start int, quote string) (string, bool) {
	for i := start; i < len(p.rest); i++ {
		if p.rest[i] == '\\' {
			i++
		} else if strings.HasPrefix(p.rest[i:], quote) {
			body := p.rest[start:i]
			p.rest = p.rest[i+len(quote):]
			return body, true
		}
	}
	return "", false
}

// unescape decodes Python's backslash escapes, and keeps unknown ones. It
// reports false for one that is cut short, as in "C:\Users".
func unescape(s string, octal bool) (string, bool) {
	ok := true
	decoded := pythonEscape.ReplaceAllStringFunc(s, func(escape string) string {
		c := escape[1]
		if c == '\'' || c == '"' {
			return string(c)
		}
		if code, err := strconv.ParseUint(escape[1:], 8, 16); err == nil {
			if !octal {
				return escape
			}
			return string(rune(code))
		}
		if r, _, _, err := strconv.UnquoteChar(escape, 0); err == nil {
			return string(r)
		}
		ok = ok && !strings.ContainsRune("xuUN", rune(c))
		return escape
	})
	return decoded, ok
}
