package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/lipgloss"

	"github.com/etcdspray/etcdspray/tasks"
)

// Plan prints the tasks in order, with their diffs, and with ! before those that are disruptive.
// Hosts that get the same change in the same step share a line.
func Plan(w io.Writer, plan tasks.Plan) {
	var lines []planLine
	for _, step := range plan {
		lines = append(lines, linesOf(step)...)
	}
	width := 0
	for _, line := range lines {
		width = max(width, len(line.column()))
	}
	style := lipgloss.NewRenderer(w).NewStyle()
	for _, line := range lines {
		line.print(w, style, width)
	}
	printSummary(w, plan.Tasks())
}

func printSummary(w io.Writer, all []tasks.Task) {
	hosts := map[string]bool{}
	disruptive := 0
	for _, t := range all {
		hosts[t.Host] = true
		if t.Disruptive {
			disruptive++
		}
	}
	fmt.Fprintf(w, "\n%s on %s, %d disruptive (!).\n", Count(len(all), "change"), Count(len(hosts), "host"), disruptive)
}

// planLine is one change on one or more hosts.
type planLine []tasks.Task

// linesOf keeps each host's tasks in their order. Disruptive tasks that take turns get a line each, since their order matters.
func linesOf(step tasks.Step) []planLine {
	var lines []planLine
	for _, t := range step.Tasks {
		next := 0
		for i, line := range lines {
			if slices.Contains(line.hosts(), t.Host) {
				next = i + 1
			}
		}
		takesTurns := t.Disruptive && !step.Outage && step.Limit == 0
		i := slices.IndexFunc(lines[next:], func(line planLine) bool { return line.fits(t) })
		switch {
		case i >= 0 && !takesTurns:
			lines[next+i] = append(lines[next+i], t)
		case takesTurns || next == 0:
			lines = append(lines, planLine{t})
		default:
			lines = slices.Insert(lines, next, planLine{t})
		}
	}
	return lines
}

func (l planLine) hosts() []string {
	hosts := make([]string, len(l))
	for i, t := range l {
		hosts[i] = t.Host
	}
	return hosts
}

// fits allows names that differ in one word, such as the member's name.
func (l planLine) fits(t tasks.Task) bool {
	if l[0].ID != t.ID || l[0].Diff != t.Diff || l[0].Disruptive != t.Disruptive {
		return false
	}
	_, ok := append(slices.Clip(l), t).name()
	return ok
}

// name joins the words in which the tasks' names differ. It fails unless those are all in one place.
func (l planLine) name() (name string, ok bool) {
	words := strings.Fields(l[0].Name)
	variants := make([][]string, len(words))
	for _, t := range l {
		own := strings.Fields(t.Name)
		if len(own) != len(words) {
			return "", false
		}
		for i, word := range own {
			if !slices.Contains(variants[i], word) {
				variants[i] = append(variants[i], word)
			}
		}
	}
	places := 0
	for i, all := range variants {
		words[i] = strings.Join(all, ", ")
		if len(all) > 1 {
			places++
		}
	}
	// Only a word that is each host's own says for certain which host it is about.
	isEachHostsOwn := slices.ContainsFunc(variants, func(all []string) bool { return len(all) == len(l) })
	return strings.Join(words, " "), places == 0 || places == 1 && isEachHostsOwn
}

// widestColumn is the most that the hosts take of a line. More get a line of their own.
const widestColumn = 32

func (l planLine) column() string {
	if hosts := strings.Join(l.hosts(), ", "); len(l) == 1 || len(hosts) <= widestColumn {
		return hosts
	}
	return Count(len(l), "host")
}

func (l planLine) print(w io.Writer, style lipgloss.Style, width int) {
	name, _ := l.name()
	text := fmt.Sprintf("  %-*s  %s", width, l.column(), name)
	if l[0].Disruptive {
		text = style.Foreground(yellow).Render("!" + text[1:])
	}
	fmt.Fprintln(w, text+"  "+style.Faint(true).Render("["+l[0].ID+"]"))
	if hosts := strings.Join(l.hosts(), ", "); hosts != l.column() {
		fmt.Fprintln(w, "      on "+hosts)
	}
	printDiff(w, style, l[0].Diff)
}

func printDiff(w io.Writer, style lipgloss.Style, diff string) {
	style = style.TabWidth(lipgloss.NoTabConversion)
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		if strings.HasPrefix(line, "+") {
			line = style.Foreground(green).Render(line)
		} else if strings.HasPrefix(line, "-") {
			line = style.Foreground(red).Render(line)
		}
		fmt.Fprintln(w, "      "+line)
	}
}
