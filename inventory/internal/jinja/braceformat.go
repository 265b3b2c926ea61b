package jinja

import (
	"cmp"
	"regexp"
	"strings"
)

var (
	braceField = regexp.MustCompile(`^\{(\w*)((?:\[[^][{}]+\])*)(![rs])?(?::([^{}]*))?\}`)
	braceSpec  = regexp.MustCompile(`^(?s:(.)?([<>^]))?([-+ ]?)(0?)(\d{0,9})(\.\d{1,3})?([sdfeExXob]?)$`)
)

// braceFormat is Python's str.format.
func braceFormat(c *call) any {
	var out strings.Builder
	next, numbered := 0, false
	for format := c.subject(); ; {
		c.step(1)
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			c.write(&out, format)
			return out.String()
		}
		c.write(&out, format[:i])
		if format = format[i:]; strings.HasPrefix(format[1:], format[:1]) {
			c.write(&out, format[:1])
			format = format[2:]
			continue
		}
		m := braceField.FindStringSubmatch(format)
		if m == nil || m[1] == "" && m[2] != "" {
			panic(c.unsupported("a nested, dotted or malformed field"))
		}
		key := indexOrName(m[1])
		if m[1] == "" {
			key, next = int64(next), next+1
		} else if _, ok := key.(int64); ok {
			numbered = true
		}
		if numbered && next > 0 {
			panic(c.failed("either all fields or none must have numbers"))
		}
		c.write(&out, c.braceValue(c.braceArgument(key, m[2]), m[3], m[4]))
		format = format[len(m[0]):]
	}
}

func (c *call) braceArgument(key any, path string) any {
	v, ok := at(c.args, key)
	if name, named := key.(string); named {
		v, ok = c.keyword(name)
	}
	if !ok {
		panic(c.failed("there is no argument %s", c.mention(key)))
	}
	for _, key := range strings.FieldsFunc(path, func(r rune) bool { return r == '[' || r == ']' }) {
		v = c.follow(v, indexOrName(key))
	}
	return v
}

func (c *call) braceValue(v any, conversion, spec string) string {
	switch conversion {
	case "!r":
		v = c.repr(v)
	case "!s":
		v = c.text(v)
	}
	if spec == "" {
		return c.text(v)
	}
	m := braceSpec.FindStringSubmatch(spec)
	if m == nil {
		panic(c.unsupported("a format with #, =, digit grouping or a rare type"))
	}
	fill, align, sign, zero, verb := m[1], m[2], m[3], m[4], m[7]
	f := newField(m[5], m[6])
	f.fill, f.plus = cmp.Or(fill, zero, " "), strings.TrimPrefix(sign, "-")
	_, isString := v.(string)
	_, isInt := asInt(need(v))
	switch {
	case isString && sign == "" && (verb == "" || verb == "s"):
		verb, align = "s", cmp.Or(align, "<")
	case verb == "s" || verb == "" && !isInt:
		panic(c.unsupported("this format for type %s", typeName(v)))
	case zero != "":
		align = cmp.Or(align, "=")
	}
	f.verb, f.align = cmp.Or(verb, "d")[0], cmp.Or(align, ">")[0]
	return c.formatField(f, v)
}
