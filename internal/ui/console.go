// Package ui shows logs, progress, plans and tables: live on a terminal, and plain in a pipe.
package ui

import (
	"bufio"
	"context"
	"fmt"
	"os"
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
	// logged is when the last line was written.
	logged time.Time
	// paused keeps the live lines away from a question.
	paused    bool
	isTicking bool
	warned    map[string]bool
}

// NewConsole takes over a file, which is standard error in all but tests.
func NewConsole(out *os.File) *Console {
	c := &Console{
		out: out, terminal: term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb",
		activity: map[string]activity{}, warned: map[string]bool{}, logged: time.Now(),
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
	w.logged = time.Now()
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
