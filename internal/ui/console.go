// Package ui shows logs, progress, plans and tables: live on a terminal, and plain in a pipe.
package ui

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/log"
	"golang.org/x/term"
)

// Console is standard error: log lines that scroll and, on a terminal, a few below them for what is under way.
type Console struct {
	*log.Logger
	out      *os.File
	terminal bool

	mu       sync.Mutex
	activity map[string]activity
	drawn    int
	// paused keeps the live lines away from a question.
	paused  bool
	ticking sync.Once
	warned  map[string]bool
}

type activity struct {
	text  string
	since time.Time
}

// NewConsole takes over a file, which is standard error in all but tests.
func NewConsole(out *os.File) *Console {
	c := &Console{
		out: out, terminal: term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb",
		activity: map[string]activity{}, warned: map[string]bool{},
	}
	c.Logger = log.New(logWriter{c})
	c.SetColorProfile(lipgloss.NewRenderer(out).ColorProfile())
	styles := log.DefaultStyles()
	styles.Levels[log.ErrorLevel] = styles.Levels[log.ErrorLevel].MaxWidth(len("ERROR"))
	styles.Levels[log.DebugLevel] = styles.Levels[log.DebugLevel].MaxWidth(len("DEBUG"))
	c.SetStyles(styles)
	return c
}

type logWriter struct{ *Console }

func (w logWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.erase()
	defer w.draw()
	return w.out.Write(p)
}

// WarnOnce passes over a warning that it has given before.
func (c *Console) WarnOnce(message string) {
	c.mu.Lock()
	seen := c.warned[message]
	c.warned[message] = true
	c.mu.Unlock()
	if !seen {
		c.Warn(message)
	}
}

// Busy shows, on a terminal, that something is under way. Calling it again with the same key changes the text.
func (c *Console) Busy(key, text string) {
	if !c.terminal {
		return
	}
	c.ticking.Do(func() {
		go func() {
			for range time.Tick(100 * time.Millisecond) {
				c.redraw(func() {})
			}
		}()
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	a, known := c.activity[key]
	a.text = text
	if !known {
		a.since = time.Now()
	}
	c.activity[key] = a
}

// Idle ends what Busy began.
func (c *Console) Idle(key string) { c.redraw(func() { delete(c.activity, key) }) }

// Clear ends all that Busy began.
func (c *Console) Clear() { c.redraw(func() { clear(c.activity) }) }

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
	if c.paused || len(c.activity) == 0 {
		return
	}
	const most = 8
	width, _, err := term.GetSize(int(c.out.Fd()))
	if err != nil || width < 2 {
		width = 80
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := frames[time.Now().UnixMilli()/100%int64(len(frames))]
	keys := slices.Sorted(maps.Keys(c.activity))
	var lines []string
	for _, key := range keys[:min(most, len(keys))] {
		a := c.activity[key]
		line := fmt.Sprintf("%c %s  %s", frame, a.text, time.Since(a.since).Truncate(time.Second))
		lines = append(lines, fmt.Sprintf("%.*s\n", width-1, line))
	}
	if len(keys) > most {
		lines = append(lines, fmt.Sprintf("  and %d more\n", len(keys)-most))
	}
	_, _ = io.WriteString(c.out, strings.Join(lines, ""))
	c.drawn = len(lines)
}

// Quietly keeps the live lines off the screen while a function talks to the user.
func (c *Console) Quietly(talk func()) {
	c.redraw(func() { c.paused = true })
	defer c.redraw(func() { c.paused = false })
	talk()
}

// CanAsk reports whether someone is there to answer.
func (c *Console) CanAsk() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// Confirm asks a question that only "yes" or "y" affirms.
func (c *Console) Confirm(ctx context.Context, question string) (confirmed bool) {
	c.Quietly(func() {
		fmt.Fprintf(c.out, "%s [y/N] ", question)
		answers := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
			answers <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case <-ctx.Done():
		case answer := <-answers:
			confirmed = answer == "y" || answer == "yes"
		}
	})
	return confirmed
}
