package ui

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/etcdspray/etcdspray/internal/progress"
)

const (
	tickPeriod = 100 * time.Millisecond
	// longestSilence leaves a busy machine room within the promise of a line every 10 s.
	longestSilence = 8 * time.Second
)

// activity is a step that is under way.
type activity struct {
	name  string
	since time.Time
	progress.Status
}

// Busy shows that a step is under way: live on a terminal, and elsewhere whenever the log has been silent for long.
func (c *Console) Busy(step, name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.activity[step]; !known {
		c.activity[step] = activity{name: name, since: time.Now()}
	}
	if !c.isTicking {
		c.isTicking = true
		time.AfterFunc(tickPeriod, c.keepTicking)
	}
}

// Report is for progress.Listen. It passes over a step that Busy has not begun.
func (c *Console) Report(step string, s progress.Status) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a, known := c.activity[step]; known {
		a.Status = s
		c.activity[step] = a
	}
}

// Downloading is for artifact.Options.
func (c *Console) Downloading(name string, done, total int64) {
	if done == total {
		c.Idle(name)
		c.Info("downloaded "+name, "size", Size(total))
		return
	}
	c.Busy(name, "downloading "+name)
	c.Report(name, progress.Status{Done: done, Total: total})
}

// Idle ends what Busy began. The whole run is timed from the end of its last step.
func (c *Console) Idle(step string) {
	c.redraw(func() {
		delete(c.activity, step)
		if a, known := c.activity[progress.WholeRun]; known {
			a.since = time.Now()
			c.activity[progress.WholeRun] = a
		}
	})
}

// Clear ends all that Busy began.
func (c *Console) Clear() { c.redraw(func() { clear(c.activity) }) }

func (c *Console) keepTicking() {
	c.tick(time.Now())
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isTicking = len(c.activity) > 0; c.isTicking {
		time.AfterFunc(tickPeriod, c.keepTicking)
	}
}

func (c *Console) tick(now time.Time) {
	var lines []string
	c.redraw(func() {
		if !c.terminal && now.Sub(c.logged) >= longestSilence {
			lines = c.describe(now)
		}
	})
	for _, line := range lines {
		c.Info(line)
	}
}

// describe gives a line for each of the first few steps. The whole run has one only while nothing else is under way.
func (c *Console) describe(now time.Time) []string {
	if c.paused {
		return nil
	}
	const most = 8
	steps := slices.Sorted(maps.Keys(c.activity))
	if len(steps) > 1 && steps[0] == progress.WholeRun {
		steps = steps[1:]
	}
	var lines []string
	for _, step := range steps[:min(most, len(steps))] {
		a := c.activity[step]
		if step == progress.WholeRun {
			a.name, a.Text = cmp.Or(a.Text, a.name), ""
		}
		details := []string{now.Sub(a.since).Truncate(time.Second).String(), a.Text, a.amount(c.terminal)}
		lines = append(lines, a.name+" ("+strings.Join(slices.DeleteFunc(details, func(s string) bool { return s == "" }), ", ")+")")
	}
	if len(steps) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(steps)-most))
	}
	return lines
}

func (a activity) amount(withBar bool) string {
	switch {
	case a.Total > 0:
	case a.Done > 0:
		return Size(a.Done)
	default:
		return ""
	}
	// A database may grow while it is sent.
	total := max(a.Done, a.Total)
	text := fmt.Sprintf("%d%% of %s", 100*a.Done/total, Size(total))
	if !withBar {
		return text
	}
	const width = 20
	filled := int(width * a.Done / total)
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled) + " " + text
}

func (c *Console) redraw(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	change()
	c.draw()
}

func (c *Console) erase() {
	if c.drawn > 0 {
		fmt.Fprintf(c.out, "\x1b[%dA\x1b[J", c.drawn)
		c.drawn = 0
	}
}

func (c *Console) draw() {
	if !c.terminal {
		return
	}
	width, _, err := term.GetSize(int(c.out.Fd()))
	if err != nil || width < 4 {
		width = 80
	}
	now, frames := time.Now(), []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	var text strings.Builder
	for _, line := range c.describe(now) {
		fmt.Fprintf(&text, "%c %s\n", frames[now.UnixMilli()/100%int64(len(frames))], shorten(line, width-3))
		c.drawn++
	}
	_, _ = io.WriteString(c.out, text.String())
}

// shorten cuts out the middle of a line, since its start names the step and its end has the news.
func shorten(line string, width int) string {
	runes := []rune(line)
	if len(runes) <= width {
		return line
	}
	head := width / 3
	return string(runes[:head]) + "…" + string(runes[len(runes)-(width-head-1):])
}
