package report

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"golang.org/x/term"

	"github.com/etcdspray/etcdspray/deprecations"
)

type textWriter struct {
	*report
	out      strings.Builder
	renderer *lipgloss.Renderer
	width    int // 0 in a pipe, where each field stays on one line for grep
}

func (r *report) writeText(w io.Writer) error {
	t := &textWriter{report: r, renderer: lipgloss.NewRenderer(w), width: widthOf(w)}
	if r.fix != nil {
		t.writeFix()
	}
	groups, notes := r.arrange()
	for _, g := range groups {
		t.writeGroup(g)
	}
	if len(notes) > 0 {
		t.line(t.label(deprecations.Info), t.style().Faint(true).Render("(--verbose shows each)"))
		t.paragraph(r.some(names(notes), mostNames))
		t.line()
	}
	if list := r.unappliedText(); list != "" {
		t.line(list)
		t.line()
	}
	t.line(t.style().Bold(true).Render(r.tally() + r.unappliedTally()))
	_, err := io.WriteString(w, t.out.String())
	return err
}

func widthOf(w io.Writer) int {
	const widest = 100
	if f, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil {
			return min(width, widest)
		}
	}
	return 0
}

const (
	red    = lipgloss.Color("1")
	green  = lipgloss.Color("2")
	yellow = lipgloss.Color("3")
	blue   = lipgloss.Color("4")
)

func (t *textWriter) style() lipgloss.Style {
	return t.renderer.NewStyle().TabWidth(lipgloss.NoTabConversion)
}

func (t *textWriter) label(severity deprecations.Severity) string {
	colours := map[deprecations.Severity]lipgloss.Color{deprecations.Error: red, deprecations.Warning: yellow, deprecations.Info: blue}
	return t.style().Bold(true).Foreground(colours[severity]).Render(string(severity))
}

func (t *textWriter) line(words ...string) { t.out.WriteString(strings.Join(words, " ") + "\n") }

// paragraph indents text and, on a terminal, wraps it between words.
func (t *textWriter) paragraph(text string) {
	line := " "
	for word := range strings.FieldsSeq(text) {
		if t.width > 0 && line != " " && lipgloss.Width(line+" "+word) > t.width {
			t.line(line)
			line = " "
		}
		line += " " + printable(word)
	}
	t.line(line)
}

func (t *textWriter) field(name, value string) {
	if value != "" {
		t.line(" ", t.style().Faint(true).Render(name+":"), printable(value))
	}
}

func (t *textWriter) writeGroup(g group) {
	f := g[0]
	heading := strings.TrimSpace(printable(position(f) + " " + f.Name))
	t.line(t.label(f.Severity), t.style().Bold(true).Render(heading), t.style().Faint(true).Render("["+f.Rule+"]"))
	if f.Source != "" {
		t.line(" ", t.style().Faint(true).Render("|"), printable(f.Source))
	}
	t.paragraph(f.Message)
	t.field("use", f.Replacement)
	t.field("hosts", t.some(f.Hosts, mostHosts))
	for i, other := range g[1:] {
		if i == mostPlaces {
			t.field("also", fmt.Sprintf("%d more (--verbose shows each)", len(g)-1-i))
			break
		}
		t.field("also", position(other)+" "+other.Name)
	}
	t.field("not fixed", f.Unfixed)
	t.line()
}

func (t *textWriter) writeFix() {
	for line := range strings.Lines(t.fix.Diff) {
		style := t.style()
		switch line[0] {
		case '+':
			style = style.Foreground(green)
		case '-':
			style = style.Foreground(red)
		}
		t.line(style.Render(printable(strings.TrimSuffix(line, "\n"))))
	}
	if t.fix.Diff != "" {
		t.line()
	}
	verb := "would fix"
	if t.fix.Written {
		verb = "fixed"
	}
	for _, f := range t.fix.Fixed {
		t.line(t.style().Foreground(green).Render(verb), printable(position(f)+" "+f.Name))
	}
	if len(t.fix.Fixed) > 0 {
		t.line()
	}
}
