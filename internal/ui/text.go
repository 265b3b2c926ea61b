package ui

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/lipgloss"
)

const (
	red    = lipgloss.Color("1")
	green  = lipgloss.Color("2")
	yellow = lipgloss.Color("3")
)

// JSON prints a value for programs.
func JSON[T any](w io.Writer, value T) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(value)
}

// Size gives bytes in the largest fitting unit.
func Size(bytes int64) string {
	size, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + units[0]
}

// Count gives a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Table prints aligned columns under a header.
type Table struct {
	rows [][]string
	bad  []bool
}

// NewTable starts a table.
func NewTable(header ...string) *Table { return &Table{[][]string{header}, []bool{false}} }

// Row adds a row, which stands out if it is bad.
func (t *Table) Row(bad bool, cells ...string) {
	t.rows = append(t.rows, cells)
	t.bad = append(t.bad, bad)
}

// Print writes the table. An empty cell shows as a dash.
func (t *Table) Print(w io.Writer) {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	style := lipgloss.NewRenderer(w).NewStyle()
	for n, row := range t.rows {
		var line strings.Builder
		for i, cell := range row {
			if cell == "" {
				cell = "-"
			}
			fmt.Fprintf(&line, "%-*s  ", widths[i], cell)
		}
		rowStyle := style.Bold(n == 0)
		if t.bad[n] {
			rowStyle = style.Foreground(red)
		}
		fmt.Fprintln(w, rowStyle.Render(strings.TrimRight(line.String(), " ")))
	}
}

// List prints items under a heading, or nothing if there are none.
func List(w io.Writer, heading string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(w, "%s\n  - %s\n", heading, strings.Join(items, "\n  - "))
	}
}
