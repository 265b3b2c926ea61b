// Package report prints findings for people and for programs.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
)

// Formats names the formats, for a flag's help.
const Formats = "text, json, markdown or sarif"

// A report is what there is to print.
type report struct {
	findings  []deprecations.Finding
	verbose   bool
	fix       *Fix
	unapplied []resolve.UnappliedSetting
}

// A Fix is what a run with --fix did, or would do.
type Fix struct {
	Fixed   []deprecations.Finding `json:"fixed"`
	Paths   []string               `json:"paths"`
	Diff    string                 `json:"diff,omitempty"`
	Written bool                   `json:"written"`
}

// An Option adds to a report.
type Option func(*report)

// Verbose prints every finding in full, where text and Markdown would fold or summarise it.
func Verbose(on bool) Option { return func(r *report) { r.verbose = on } }

// AfterFix says that the findings are those that a fix left.
func AfterFix(fix Fix) Option { return func(r *report) { r.fix = &fix } }

// Findings prints findings in one of the Formats. Text has colour only on a terminal.
func Findings(w io.Writer, format string, findings []deprecations.Finding, options ...Option) error {
	write, err := writer(format)
	if err != nil {
		return err
	}
	r := &report{findings: findings}
	for _, option := range options {
		option(r)
	}
	return write(r, w)
}

// CheckFormat refuses an unknown format, so that a command can do so before it changes anything.
func CheckFormat(format string) error {
	_, err := writer(format)
	return err
}

func writer(format string) (func(*report, io.Writer) error, error) {
	switch format {
	case "text", "":
		return (*report).writeText, nil
	case "json":
		return (*report).writeJSON, nil
	case "markdown":
		return (*report).writeMarkdown, nil
	case "sarif":
		return (*report).writeSARIF, nil
	}
	return nil, fmt.Errorf("unknown format %q: use %s", format, Formats)
}

func (r *report) writeJSON(w io.Writer) error {
	if r.fix != nil {
		r.fix.Fixed, r.fix.Paths = orEmpty(r.fix.Fixed), orEmpty(r.fix.Paths)
	}
	return encode(w, struct {
		Findings  []deprecations.Finding     `json:"findings"`
		Unapplied []resolve.UnappliedSetting `json:"unapplied,omitempty"`
		*Fix
	}{orEmpty(r.findings), r.unapplied, r.fix})
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

func encode(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// A group is findings that say the same, save for their name and place.
type group []deprecations.Finding

// arrange returns what to print in full, the most severe first, and the notes to summarise.
func (r *report) arrange() (groups []group, notes []deprecations.Finding) {
	summarise := !r.verbose && r.counts()[deprecations.Info] > mostNotes
	index := map[[5]string]int{}
	for _, severity := range severities() {
		for _, f := range r.findings {
			key := [5]string{f.Rule, string(f.Severity), withoutName(f), f.Replacement, f.Unfixed}
			i, seen := index[key]
			switch {
			case f.Severity != severity:
			case f.Severity == deprecations.Info && summarise:
				notes = append(notes, f)
			case seen && !r.verbose:
				groups[i] = append(groups[i], f)
			default:
				index[key] = len(groups)
				groups = append(groups, group{f})
			}
		}
	}
	return groups, notes
}

func withoutName(f deprecations.Finding) string { return strings.ReplaceAll(f.Message, f.Name, "") }

func severities() []deprecations.Severity {
	return []deprecations.Severity{deprecations.Error, deprecations.Warning, deprecations.Info}
}

func (r *report) counts() map[deprecations.Severity]int {
	counts := map[deprecations.Severity]int{}
	for _, f := range r.findings {
		counts[f.Severity]++
	}
	return counts
}

// tally is the last line, such as "1 error, 2 warnings".
func (r *report) tally() string {
	counts := r.counts()
	var parts []string
	for _, severity := range severities() {
		noun := string(severity)
		if severity == deprecations.Info {
			noun = "note"
		}
		if counts[severity] > 0 {
			parts = append(parts, count(counts[severity], noun))
		}
	}
	switch {
	case parts == nil && (r.fix == nil || len(r.fix.Paths) == 0):
		return "No findings."
	case r.fix == nil:
		return strings.Join(parts, ", ") + "."
	case parts == nil:
		return r.fix.tally() + " Nothing is left."
	}
	return fmt.Sprintf("%s Left: %s.", r.fix.tally(), strings.Join(parts, ", "))
}

func (f *Fix) tally() string {
	switch {
	case len(f.Paths) == 0:
		return "Nothing to fix."
	case f.Written:
		return fmt.Sprintf("Fixed %s in %s.", count(len(f.Fixed), "finding"), count(len(f.Paths), "file"))
	}
	return fmt.Sprintf("Would fix %s in %s.", count(len(f.Fixed), "finding"), count(len(f.Paths), "file"))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func position(f deprecations.Finding) string {
	if f.Line == 0 {
		return f.File
	}
	return fmt.Sprintf("%s:%d", f.File, f.Line)
}

// some lists the first few words.
func (r *report) some(words []string, most int) string {
	if len(words) <= most+1 || r.verbose {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
}

// How much is shown before the rest is summarised.
const (
	mostNotes  = 3
	mostHosts  = 4
	mostPlaces = 8
	mostNames  = 20
)

func names(findings []deprecations.Finding) []string {
	var list []string
	for _, f := range findings {
		if !slices.Contains(list, f.Name) {
			list = append(list, f.Name)
		}
	}
	return list
}

// printable keeps a file's control characters from reaching the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}
