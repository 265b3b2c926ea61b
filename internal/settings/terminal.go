package settings

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/term"
)

// terminalPrompt returns nil unless stdin is a terminal.
func terminalPrompt() func(context.Context, string, bool) (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	return (&terminal{device: "/dev/tty"}).ask
}

// terminal asks one question at a time, on the device itself, since stdout and stderr may be files.
type terminal struct {
	device string

	mu          sync.Mutex
	interrupted bool // after Ctrl-C, no other host gets to ask
}

func (t *terminal) ask(ctx context.Context, question string, echo bool) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.interrupted {
		return "", context.Canceled
	}
	tty, err := os.OpenFile(t.device, os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", fmt.Errorf("cannot ask on the terminal: %w", err)
	}
	defer tty.Close()
	// In raw mode Ctrl-C ends the read, so the terminal is never left without its echo.
	state, err := term.MakeRaw(int(tty.Fd()))
	if err != nil {
		return "", fmt.Errorf("cannot ask on the terminal: %w", err)
	}
	defer func() { _ = term.Restore(int(tty.Fd()), state) }()

	answers := make(chan string, 1)
	go func() {
		defer close(answers)
		if answer, err := edit(tty, question, echo); err == nil {
			answers <- answer
		}
	}()
	select {
	case answer, ok := <-answers:
		if ok {
			return answer, nil
		}
	case <-ctx.Done():
	}
	t.interrupted = true
	fmt.Fprint(tty, "\r\n")
	return "", context.Canceled
}

func edit(tty *os.File, question string, echo bool) (string, error) {
	fmt.Fprint(tty, question)
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{byteReader{tty}, tty}, "")
	if echo {
		return editor.ReadLine()
	}
	return editor.ReadPassword("")
}

// byteReader takes no more than it must, which leaves the next line for the next question.
type byteReader struct{ io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

func readLine(r io.Reader) (string, error) {
	line, err := bufio.NewReader(byteReader{io.LimitReader(r, maxFileSize)}).ReadString('\n')
	if line == "" {
		return "", err
	}
	return strings.TrimRight(line, "\r\n"), nil
}
