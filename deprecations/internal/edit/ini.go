package edit

import "strings"

func (e *Entry) lineEnd() int { return e.doc.lines[e.doc.lineAt(e.name.start)-1].end }

func (e *Entry) scanINIVars(after int) {
	line := e.doc.text[:e.lineEnd()]
	start := skipBlanks(line, after)
	end := start
	if start < len(line) && isQuote(line[start]) {
		end = quotedEnd(line, start)
	}
	code, _ := cutComment(line[end:])
	e.value = span{start, end + len(code)}
	e.all.end = e.value.end
}

func (e *Entry) scanINIHost(after int) {
	line := e.doc.text[:e.lineEnd()]
	end := e.all.start
	for end < len(line) && !isBlank(line[end]) && line[end] != '#' {
		switch {
		case isQuote(line[end]):
			end = quotedEnd(line, end)
		case line[end] == '\\':
			end = min(end+2, len(line))
		default:
			end++
		}
	}
	e.all.end = max(end, after)
	e.value = span{after, e.all.end}
	if e.all.start < e.name.start { // "name=value"
		e.value.end = max(after, e.all.end-1)
	}
}

// liftComment moves the comment after a value in a vars section to a line of
// its own: after True it is a comment, but after a bare word it is more text.
func (e *Entry) liftComment(quoted bool) []Edit {
	tail := span{e.all.end, e.lineEnd()}
	if e.syntax != INIVars || quoted {
		return nil
	}
	comment := strings.TrimSpace(e.doc.slice(tail))
	if comment == "" {
		return nil
	}
	return []Edit{{span{e.all.start, e.all.start}, comment + e.doc.newline()}, {tail, ""}}
}
