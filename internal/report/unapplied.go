package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/inventory"
)

// Unapplied adds the variables that are set and not applied. Those that are less secure must be among the findings too.
func Unapplied(settings []resolve.UnappliedSetting) Option {
	return func(r *report) { r.unapplied = settings }
}

// UnappliedText lists the settings that have no warning of their own, under a heading. It is empty if there are none.
func UnappliedText(settings []resolve.UnappliedSetting, verbose bool) string {
	return (&report{unapplied: settings, verbose: verbose}).unappliedText()
}

const (
	unappliedAdvice = "etcdspray does not act on these variables of Kubespray; set up by other means what you need of them, or remove them"
	// mostDefinitions keeps a variable that is set host by host to one line.
	mostDefinitions = 2
)

// An unappliedRow is one variable, with all its definitions.
type unappliedRow struct {
	feature, name string
	places        []string
}

func (r *report) unappliedRows() []unappliedRow {
	var rows []unappliedRow
	for _, s := range r.unapplied {
		if s.LessSecure {
			continue
		}
		if len(rows) == 0 || rows[len(rows)-1].name != s.Name {
			rows = append(rows, unappliedRow{feature: s.Feature, name: s.Name})
		}
		last := &rows[len(rows)-1]
		last.places = append(last.places, inventory.Position{File: s.File, Line: s.Line}.String())
	}
	return rows
}

func (r *report) unappliedText() string {
	rows := r.unappliedRows()
	if len(rows) == 0 {
		return ""
	}
	width := len(slices.MaxFunc(rows, func(a, b unappliedRow) int { return len(a.name) - len(b.name) }).name)
	lines := []string{unappliedAdvice + ":"}
	for i, row := range rows {
		if i == 0 || rows[i-1].feature != row.feature {
			lines = append(lines, "  "+row.feature)
		}
		lines = append(lines, fmt.Sprintf("    %-*s  %s", width, row.name, printable(r.some(row.places, mostDefinitions))))
	}
	return strings.Join(lines, "\n")
}

func (r *report) unappliedMarkdown() string {
	rows := r.unappliedRows()
	if len(rows) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\n" + unappliedAdvice + ":\n\n| Feature | Variable | Where |\n|---|---|---|\n")
	for _, row := range rows {
		for i, place := range row.places {
			row.places[i] = code(place)
		}
		fmt.Fprintf(&out, "| %s | %s | %s |\n", prose(row.feature), code(row.name), r.some(row.places, mostDefinitions))
	}
	return out.String()
}

// unappliedNotes is the list for SARIF, which has nothing but results.
func (r *report) unappliedNotes() []deprecations.Finding {
	var notes []deprecations.Finding
	for _, s := range r.unapplied {
		if !s.LessSecure {
			notes = append(notes, deprecations.Finding{
				Rule: "unapplied-variable", Severity: deprecations.Info, Name: s.Name, File: s.File, Line: s.Line,
				Message: fmt.Sprintf("%s (%s) is not applied; set this up by other means, or remove the variable", s.Name, s.Feature),
			})
		}
	}
	return notes
}

// unappliedTally keeps "No findings" from claiming that all is applied.
func (r *report) unappliedTally() string {
	switch n := len(resolve.Unapplied{Settings: r.unapplied}.Names()); n {
	case 0:
		return ""
	case 1:
		return " 1 variable is not applied."
	default:
		return fmt.Sprintf(" %d variables are not applied.", n)
	}
}
