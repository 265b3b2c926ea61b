package jinja

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

func jsonFilters() table {
	return table{
		"to_json": define("**", func(c *call) any {
			c.onlyKeywords("indent", "sort_keys", "ensure_ascii", "separators")
			return c.toJSON(c.arg("indent") != nil, c.flag("sort_keys"))
		}),
		"to_nice_json": define("indent? sort_keys? **", func(c *call) any {
			c.onlyKeywords("indent", "sort_keys", "ensure_ascii")
			return c.toJSON(true, truthy(c.argOr("sort_keys", true)))
		}),
		"from_json": define("", fromJSON),
	}
}

func (c *call) toJSON(indented, sortKeys bool) string {
	w := jsonWriter{evaluator: c.evaluator, comma: ", ", colon: ": ", sortKeys: sortKeys}
	w.ascii = truthy(c.argOr("ensure_ascii", true))
	if indented {
		w.newline, w.indent, w.comma = "\n", c.indentation("indent", 4), ","
	}
	if separators := c.arg("separators"); separators != nil {
		comma, colon := c.pair(separators)
		w.comma, w.colon = c.asString(comma, "a separator"), c.asString(colon, "a separator")
	}
	w.value(c.value, 0)
	return w.out.String()
}

// jsonWriter writes what Python's json module does, to the byte.
type jsonWriter struct {
	*evaluator
	out                             strings.Builder
	comma, colon, newline, indent   string
	ascii, sortKeys, quoteNonFinite bool
}

func (w *jsonWriter) value(v any, depth int) {
	switch typed := need(v).(type) {
	case string:
		w.quoted(typed)
	case []any, *mutableList, tuple:
		w.collection("[", w.iterate(v), "]", depth, func(item any) { w.value(item, depth+1) })
	case *Dict, Mapping:
		w.collection("{", w.members(v), "}", depth, func(pair any) {
			w.quoted(jsonScalar(pair.(tuple)[0]))
			w.write(&w.out, w.colon)
			w.value(pair.(tuple)[1], depth+1)
		})
	default:
		if f, _ := v.(float64); w.quoteNonFinite && !isFinite(f) {
			w.quoted(jsonScalar(v))
		} else {
			w.write(&w.out, jsonScalar(v))
		}
	}
}

// members returns the pairs of a dictionary. Keys are sorted after they become strings.
func (w *jsonWriter) members(v any) []any {
	pairs := w.pairs(v)
	if w.sortKeys {
		name := func(pair any) string { return jsonScalar(pair.(tuple)[0]) }
		slices.SortStableFunc(pairs, func(a, b any) int { return w.compare(name(a), name(b)) })
	}
	return pairs
}

func (w *jsonWriter) collection(opening string, items []any, closing string, depth int, writeItem func(any)) {
	w.enter()
	defer w.leave()
	w.write(&w.out, opening)
	for i, item := range items {
		if i > 0 {
			w.write(&w.out, w.comma)
		}
		w.write(&w.out, w.newline, w.repeat(w.indent, depth+1))
		writeItem(item)
	}
	if len(items) > 0 {
		w.write(&w.out, w.newline, w.repeat(w.indent, depth))
	}
	w.write(&w.out, closing)
}

func jsonScalar(v any) string {
	switch v := v.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(v)
	case float64:
		if math.IsNaN(v) {
			return "NaN"
		}
		return strings.Replace(floatText(v), "inf", "Infinity", 1)
	}
	text, ok := scalarText(v)
	if !ok {
		panic(unsupported("a %s in JSON", typeName(v)))
	}
	return text
}

func (w *jsonWriter) quoted(s string) {
	const special, escapes = "\"\\\n\r\t\b\f", `"\nrtbf`
	start := w.out.Len()
	w.out.WriteByte('"')
	for _, r := range s {
		if i := strings.IndexRune(special, r); i >= 0 {
			w.out.Write([]byte{'\\', escapes[i]})
		} else if r >= ' ' && (r <= '~' || !w.ascii) {
			w.out.WriteRune(r)
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&w.out, `\u%04x`, unit)
			}
		}
	}
	w.read(w.out.Len() - start)
	w.write(&w.out, `"`)
}

func fromJSON(c *call) any {
	text := c.subject()
	if !json.Valid([]byte(text)) {
		if strings.Contains(text, "NaN") || strings.Contains(text, "Infinity") {
			panic(c.unsupported("NaN or Infinity"))
		}
		panic(c.failed("the value is not valid JSON"))
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return c.decodeJSON(decoder)
}

// decodeJSON reads one value from valid JSON, keeping the order of keys.
func (c *call) decodeJSON(decoder *json.Decoder) any {
	const tokenSteps = 4 // decoding a token is slower than most steps
	c.step(tokenSteps)
	switch token := must(decoder.Token()).(type) {
	case json.Delim:
		return c.decodeJSONCollection(decoder, token)
	case json.Number:
		if strings.ContainsAny(token.String(), ".eE") {
			f, _ := parseFloat(token.String())
			return f
		}
		n, _ := parseInt(token.String(), 10)
		return n
	case string:
		if strings.ContainsRune(token, utf8.RuneError) {
			panic(c.unsupported("invalid Unicode"))
		}
		return token
	default:
		return token
	}
}

func (c *call) decodeJSONCollection(decoder *json.Decoder, opening json.Delim) any {
	c.enter()
	defer c.leave()
	items := []any{}
	for decoder.More() {
		items = append(items, c.decodeJSON(decoder))
	}
	must(decoder.Token())
	if opening == '[' {
		return items
	}
	d := NewDict()
	for pair := range slices.Chunk(items, 2) {
		d.Set(pair[0], pair[1])
	}
	return d
}
