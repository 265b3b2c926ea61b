package edit

import (
	"regexp"
	"strings"
)

var (
	// properties matches the tag and the anchor before a value.
	properties = regexp.MustCompile(`^[ \t]*([!&]\S*[ \t]*)*`)
	// nextInFlow matches the comma that ends an entry within { }.
	nextInFlow = regexp.MustCompile(`^\s*,[ \t]*`)
	plainEnd   = regexp.MustCompile(`[ \t]*([,}\]\r\n]|[ \t]#|$)`)
)

func (e *Entry) scanYAML(after int) {
	text := e.doc.text
	start := after + len(properties.FindString(text[after:]))
	_, e.flow = e.flowOpener()
	var end int
	switch {
	case start < len(text) && isQuote(text[start]):
		end = quotedEnd(text, start)
	case start < len(text) && (text[start] == '{' || text[start] == '['):
		end = bracketEnd(text, start)
	case e.flow:
		end = start + plainEnd.FindStringIndex(text[start:])[0]
	default:
		end = e.blockEnd(start)
	}
	e.value, e.all.end = span{start, end}, end
}

// flowOpener finds the brace or comma that comes before an entry within { }.
func (e *Entry) flowOpener() (offset int, ok bool) {
	d := e.doc
	end := e.all.start
	for n := d.lineAt(end); n >= 1; n-- {
		line := d.lines[n-1]
		if code, _ := cutComment(d.text[line.start:min(line.end, end)]); code != "" {
			offset = line.start + len(code) - 1
			// A plain value may end in a comma too, but then no brace is open.
			return offset, d.text[offset] == '{' || d.text[offset] == ',' && d.braceOpen(offset)
		}
	}
	return 0, false
}

func (d *Document) braceOpen(offset int) bool {
	depth := 0
	for i := offset; i >= 0 && depth >= 0; i-- {
		switch d.text[i] {
		case '}':
			depth++
		case '{':
			depth--
		}
	}
	return depth < 0
}

// blockEnd is the end of a value that goes on for as long as lines are indented below its key.
func (e *Entry) blockEnd(start int) int {
	d := e.doc
	first := d.lineAt(e.all.start)
	indent := e.all.start - d.lines[first-1].start
	code, _ := cutComment(d.text[start:d.lines[first-1].end])
	end := start + len(code)
	for n := first + 1; n <= d.Len(); n++ {
		line := d.Line(n)
		code, _ := cutComment(line)
		if code == "" {
			continue
		}
		if depth := indentOf(line); depth < indent || depth == indent && !strings.HasPrefix(code[depth:]+" ", "- ") {
			break
		}
		end = d.lines[n-1].start + len(code)
	}
	return end
}

// bracketEnd is the offset past the collection that opens at text[at].
func bracketEnd(text string, at int) int {
	depth := 0
	for i := at; i < len(text); i++ {
		switch c := text[i]; {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		case isQuote(c) && strings.ContainsAny(text[i-1:i], "{[,: \t\r\n"):
			i = quotedEnd(text, i) - 1
		case c == '#' && strings.ContainsAny(text[i-1:i], " \t\r\n"):
			i += max(0, strings.IndexAny(text[i:], "\r\n"))
		}
	}
	return len(text)
}

// deleteFromFlow removes the entry with one comma, so that JSON stays JSON.
func (e *Entry) deleteFromFlow() []Edit {
	d := e.doc
	gone := e.all
	var edits []Edit
	opener, _ := e.flowOpener()
	if comma := nextInFlow.FindString(d.text[gone.end:]); comma != "" {
		gone.end += len(comma)
	} else if d.text[opener] == ',' {
		edits = append(edits, Edit{span{opener, skipBlanks(d.text, opener+1)}, ""})
	}
	rest, _ := cutComment(d.text[gone.end:d.lines[d.lineAt(gone.end)-1].end])
	if rest == "" && d.lineAt(opener) < d.lineAt(gone.start) {
		return append(edits, e.deleteLines(gone.end)...)
	}
	return append(edits, Edit{gone, ""})
}
