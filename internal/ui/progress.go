package ui

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/lipgloss"

	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/tasks"
)

// Progress follows a run, and counts for the recap.
type Progress struct {
	console *Console

	mu      sync.Mutex
	changed []tasks.Task
	counts  map[string]*tally
}

type tally struct{ ok, changed, unreachable, failed, rescued int }

// NewProgress starts with no hosts.
func NewProgress(console *Console) *Progress {
	return &Progress{console: console, counts: map[string]*tally{}}
}

func (p *Progress) count(host string, change func(*tally)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.counts[host] == nil {
		p.counts[host] = &tally{}
	}
	change(p.counts[host])
}

// Notify is for tasks.Runner.
func (p *Progress) Notify(e tasks.Event) {
	t := e.Task
	label := progress.TaskStep(t.Host, t.Name)
	switch e.Outcome {
	case tasks.Started:
		p.console.Busy(label, label)
		// In a pipe, the steps that may take long say that they have begun.
		if t.Disruptive && !p.console.terminal {
			p.console.Info(label + " ...")
		} else {
			p.console.Debug(label + " ...")
		}
	case tasks.Changed:
		p.console.Idle(label)
		p.console.Info(label, "took", e.Elapsed.Round(10*time.Millisecond), "id", t.ID)
		p.count(t.Host, func(n *tally) {
			n.ok++
			n.changed++
			p.changed = append(p.changed, t)
		})
	case tasks.RollingBack:
		p.console.Warn(label + " failed, and is being rolled back")
		p.count(t.Host, func(n *tally) { n.rescued++ })
	case tasks.Failed:
		p.console.Idle(label)
		p.count(t.Host, func(n *tally) { n.failed++ })
	}
}

// Observed counts the look at a host, which is the one task that every host has.
func (p *Progress) Observed(host string, reached bool) {
	p.count(host, func(n *tally) {
		if reached {
			n.ok++
		} else {
			n.unreachable++
		}
	})
}

// Changed lists the tasks that have succeeded.
func (p *Progress) Changed() []tasks.Task {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.changed)
}

// HasFailed reports whether any task has failed.
func (p *Progress) HasFailed() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(p.counts)), func(n *tally) bool { return n.failed > 0 })
}

// Recap prints a line for each host, in Ansible's form.
func (p *Progress) Recap(w io.Writer) {
	if len(p.counts) == 0 {
		return
	}
	style := lipgloss.NewRenderer(w).NewStyle()
	fmt.Fprintf(w, "\nPLAY RECAP %s\n", strings.Repeat("*", 69))
	for _, host := range slices.Sorted(maps.Keys(p.counts)) {
		n, colour := p.counts[host], green
		if n.failed+n.unreachable > 0 {
			colour = red
		} else if n.changed > 0 {
			colour = yellow
		}
		fmt.Fprintf(w, "%s : ok=%-4d changed=%-4d unreachable=%-4d failed=%-4d skipped=0    rescued=%-4d ignored=0\n",
			style.Foreground(colour).Render(fmt.Sprintf("%-26s", host)), n.ok, n.changed, n.unreachable, n.failed, n.rescued)
	}
}
