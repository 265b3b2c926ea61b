package report

import (
	"fmt"
	"io"
	"strings"
)

func (r *report) writeMarkdown(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "**%s**\n", r.tally()+r.unappliedTally())
	if r.fix != nil && r.fix.Diff != "" {
		fence := backticks(r.fix.Diff, 3)
		fmt.Fprintf(&out, "\n%sdiff\n%s%[1]s\n", fence, r.fix.Diff)
	}
	groups, notes := r.arrange()
	if len(groups) > 0 {
		out.WriteString("\n| Severity | Where | Source | Finding | Use | Hosts | Rule |\n|---|---|---|---|---|---|---|\n")
	}
	for _, g := range groups {
		f := g[0]
		var places []string
		for _, other := range g {
			places = append(places, strings.TrimSpace(code(position(other))+" "+prose(other.Name)))
		}
		message := f.Message
		if f.Unfixed != "" {
			message += " Not fixed: " + f.Unfixed + "."
		}
		fmt.Fprintf(&out, "| %s | %s | %s | %s | %s | %s | %s |\n", f.Severity, r.some(places, mostPlaces),
			code(f.Source), prose(message), code(f.Replacement), prose(r.some(f.Hosts, mostHosts)), code(f.Rule))
	}
	if len(notes) > 0 {
		fmt.Fprintf(&out, "\nNotes: %s\n", prose(r.some(names(notes), mostNames)))
	}
	out.WriteString(r.unappliedMarkdown())
	_, err := io.WriteString(w, out.String())
	return err
}

// prose escapes text for a table cell.
func prose(text string) string {
	var out strings.Builder
	for _, r := range printable(strings.Join(strings.Fields(text), " ")) {
		if strings.ContainsRune("\\`*_[]<>|&~", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// code makes text a code span in a table cell.
func code(text string) string {
	if text == "" {
		return ""
	}
	fence := backticks(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + strings.ReplaceAll(printable(text), "|", `\|`) + fence
}

// backticks is a run of at least that many which the text does not hold.
func backticks(text string, least int) string {
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence
}
