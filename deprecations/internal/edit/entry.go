package edit

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Syntax is how a definition is written.
type Syntax int

// The syntaxes.
const (
	YAML    Syntax = iota // name: value, in block or flow style; JSON too
	INIVars               // name=value on a line of its own
	INIHost               // name=value after a host
)

// An Entry is a definition's place in a Document.
type Entry struct {
	doc    *Document
	syntax Syntax
	flow   bool // within { }
	all    span // from the key, with its quotes, to the end of the value
	name   span
	value  span // with its quotes, without its tag and anchor
}

var (
	errNotFound  = errors.New("it is written in a way that cannot be edited in place, so edit it by hand")
	errNotScalar = errors.New("its value is not written out on one line, so edit it by hand")
)

// Entry finds the definition of name that is nearest to a line and column.
func (d *Document) Entry(syntax Syntax, line, column int, name string) (*Entry, error) {
	separator := byte('=')
	if syntax == YAML {
		separator = ':'
	}
	key, after, ok := d.findKey(line, column, name, separator)
	if !ok {
		return nil, errNotFound
	}
	e := &Entry{doc: d, syntax: syntax, name: key, all: key}
	if key.start > 0 && isQuote(d.text[key.start-1]) {
		e.all.start--
	}
	switch syntax {
	case YAML:
		e.scanYAML(after)
	case INIVars:
		e.scanINIVars(after)
	case INIHost:
		e.scanINIHost(after)
	}
	return e, nil
}

// findKey returns the name's place and the offset past its separator.
func (d *Document) findKey(n, column int, name string, separator byte) (key span, after int, ok bool) {
	line, best := d.Line(n), 0
	for at := 0; ; at += len(name) {
		i := strings.Index(line[at:], name)
		if i < 0 {
			return key, after, ok
		}
		at += i
		rest := strings.TrimLeft(line[at+len(name):], `"'`+blanks)
		if rest == "" || rest[0] != separator || at > 0 && !strings.ContainsAny(line[at-1:at], `"'{,`+blanks) {
			continue
		}
		distance := utf8.RuneCountInString(line[:at]) + 1 - column
		if distance = max(distance, -distance); !ok || distance < best {
			start := d.lines[n-1].start
			key, after, ok, best = span{start + at, start + at + len(name)}, start+len(line)-len(rest)+1, true, distance
		}
	}
}

// Rename changes the key.
func (e *Entry) Rename(name string) Edit { return Edit{e.name, name} }

// Replace replaces, within the value, the first group of each match.
func (e *Entry) Replace(pattern *regexp.Regexp, text string) []Edit {
	return e.doc.replace(e.value, pattern, text)
}

// Find returns the line of the first match's first group within the value.
func (e *Entry) Find(pattern *regexp.Regexp) (line int, found bool) {
	matches := e.Replace(pattern, "")
	if len(matches) == 0 {
		return 0, false
	}
	return e.doc.lineAt(matches[0].start), true
}

// Value is the value as written.
func (e *Entry) Value() string { return e.doc.slice(e.value) }

// staysText matches what neither YAML nor Python reads as anything but a string,
// given that it is no word for true, false or nothing.
var staysText = regexp.MustCompile(`^([A-Za-z][^#,\[\]{}"']*|\d+\.\d+\.\d+[\w.+-]*)$`)

// Rewrite changes a scalar's text within its quotes, and adds quotes if the
// new text would not be read as a string.
func (e *Entry) Rewrite(change func(string) string) ([]Edit, error) {
	written := e.Value()
	if written == "" || strings.ContainsAny(written, "\r\n") || strings.ContainsAny(written[:1], "*|>[{") {
		return nil, errNotScalar
	}
	quotes := 0
	for 2*quotes+1 < len(written) && isQuote(written[quotes]) && written[quotes] == written[len(written)-1-quotes] {
		quotes++
	}
	inner := span{e.value.start + quotes, e.value.end - quotes}
	text := change(e.doc.slice(inner))
	if !staysText.MatchString(text) {
		text = e.quote(text, written[:quotes])
	}
	return append(e.liftComment(quotes > 0), Edit{inner, text}), nil
}

// quote adds to the quotes that the text already stands in.
func (e *Entry) quote(text, has string) string {
	switch {
	case e.syntax != INIHost && has == "", e.syntax == INIHost && has == `'`:
		return `"` + text + `"`
	case e.syntax == INIHost && has == `"`:
		return `'` + text + `'`
	case e.syntax == INIHost && has == "":
		return `'"` + text + `"'` // the line's words lose one pair
	}
	return text
}

// Delete removes the definition, with the comments at the ends of its lines. A comment on a line of its own stays.
func (e *Entry) Delete() []Edit {
	switch {
	case e.syntax == INIHost:
		return []Edit{{span{len(strings.TrimRight(e.doc.text[:e.all.start], blanks)), e.all.end}, ""}}
	case e.flow:
		return e.deleteFromFlow()
	}
	return e.deleteLines(e.all.end)
}

// deleteLines removes the entry's lines, on which only a comment follows end.
func (e *Entry) deleteLines(end int) []Edit {
	d := e.doc
	first, last := d.lineAt(e.all.start), d.lineAt(end)
	indent := d.text[d.lines[first-1].start:e.all.start]
	var edits []Edit
	for n := first; n <= last; n++ {
		line := d.lines[n-1]
		if code, comment := cutComment(d.slice(line)); code != "" || comment == "" {
			edits = append(edits, Edit{d.whole(n), ""})
		} else {
			edits = append(edits, Edit{span{line.start, line.end - len(comment)}, indent})
		}
	}
	return edits
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// quotedEnd is the offset past the string that opens at text[at].
func quotedEnd(text string, at int) int {
	quote := text[at]
	for i := at + 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '"', quote == '\'' && strings.HasPrefix(text[i:], "''"):
			i++
		case text[i] == quote:
			return i + 1
		}
	}
	return len(text)
}

func skipBlanks(text string, at int) int { return at + indentOf(text[at:]) }
