// Package edit finds definitions in the text of YAML and INI files, and
// changes them without touching any other byte.
package edit

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/text"
)

// A Document is the text of one file. It is immutable.
type Document struct {
	saved []byte // as on the disk
	text  string
	lines []span // without their ends
}

type span struct{ start, end int }

// An Edit replaces a stretch of a Document.
type Edit struct {
	span
	text string
}

var lineEnd = regexp.MustCompile(`\r\r\n|\r\n|\n|\r`)

// Parse decodes a file and splits it into lines, as the inventory package numbers them.
func Parse(data []byte) (*Document, error) {
	decoded, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	return &Document{saved: data, text: decoded, lines: splitLines(decoded)}, nil
}

// Empty returns the document of a file that does not exist yet.
func Empty() *Document { return &Document{lines: splitLines("")} }

func splitLines(s string) []span {
	var lines []span
	start := 0
	for _, end := range lineEnd.FindAllStringIndex(s, -1) {
		lines = append(lines, span{start, end[0]})
		start = end[1]
	}
	last := strings.TrimSuffix(s[start:], "\x1a") // the end-of-file mark of DOS tools
	return append(lines, span{start, start + len(last)})
}

// Text is the whole file in UTF-8, without its byte order mark.
func (d *Document) Text() string { return d.text }

// Len is the number of lines.
func (d *Document) Len() int { return len(d.lines) }

// Line returns a line, counted from 1, without its end; "" if there is none.
func (d *Document) Line(n int) string {
	if n < 1 || n > len(d.lines) {
		return ""
	}
	return d.slice(d.lines[n-1])
}

func (d *Document) slice(s span) string { return d.text[s.start:s.end] }

// lineAt is the number of the line that holds the offset.
func (d *Document) lineAt(offset int) int {
	n, _ := slices.BinarySearchFunc(d.lines, offset+1, func(s span, at int) int { return cmp.Compare(s.start, at) })
	return max(n, 1)
}

// whole is line n with its end.
func (d *Document) whole(n int) span {
	if n == len(d.lines) {
		return d.lines[n-1]
	}
	return span{d.lines[n-1].start, d.lines[n].start}
}

// newline is the file's own line end.
func (d *Document) newline() string {
	if len(d.lines) == 1 {
		return "\n"
	}
	return d.text[d.lines[0].end:d.lines[1].start]
}

// Append adds a line at the end.
func (d *Document) Append(line string) Edit {
	last := d.lines[len(d.lines)-1]
	if last.start < last.end {
		line = d.newline() + line
	}
	return Edit{span{last.end, last.end}, line + d.newline()}
}

// ReplaceInLine replaces, in line n short of its comment, the first group of each match.
func (d *Document) ReplaceInLine(n int, pattern *regexp.Regexp, text string) []Edit {
	if d.Line(n) == "" {
		return nil
	}
	line := d.lines[n-1]
	code, _ := cutComment(d.slice(line))
	return d.replace(span{line.start, line.start + len(code)}, pattern, text)
}

func (d *Document) replace(within span, pattern *regexp.Regexp, text string) []Edit {
	var edits []Edit
	for _, match := range pattern.FindAllStringSubmatchIndex(d.slice(within), -1) {
		edits = append(edits, Edit{span{within.start + match[2], within.start + match[3]}, text})
	}
	return edits
}

// Apply returns the file with the edits made. The same edit may be given twice.
func (d *Document) Apply(edits []Edit) ([]byte, error) {
	edits = slices.Clone(edits)
	slices.SortFunc(edits, func(a, b Edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var out strings.Builder
	at := 0
	for _, e := range slices.Compact(edits) {
		if e.start < at && e.text != "" {
			return nil, errors.New("two changes overlap")
		}
		out.WriteString(d.text[at:max(at, e.start)])
		out.WriteString(e.text)
		at = max(at, e.end)
	}
	out.WriteString(d.text[at:])
	return text.Encode(out.String(), d.saved)
}

// cutComment splits unquoted text before the blanks that lead to its comment.
func cutComment(s string) (code, comment string) {
	for i := range len(s) {
		if s[i] == '#' && (i == 0 || isBlank(s[i-1])) {
			return strings.TrimRight(s[:i], blanks), s[i:]
		}
	}
	return strings.TrimRight(s, blanks), ""
}

const blanks = " \t"

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, blanks)) }
