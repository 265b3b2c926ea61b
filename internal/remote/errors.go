package remote

import (
	"errors"
	"fmt"
	"strings"
)

var (
	// ErrUnreachable marks a network failure: no connection could be made, or it was lost.
	ErrUnreachable = errors.New("unreachable")
	// ErrBecome marks a failure of sudo or its like. The script has not run.
	ErrBecome = errors.New("cannot become")

	errClosed = fmt.Errorf("%w: the connection has been closed", ErrUnreachable)
)

// ExitError reports a script that ran and failed.
type ExitError struct {
	Host   string
	Status int    // -1 when a signal ended the script
	Stderr string // its end, if there was much
}

func (e *ExitError) Error() string {
	outcome := fmt.Sprintf("exit status %d", e.Status)
	if e.Status == statusSignalled {
		outcome = "ended by a signal"
	}
	if e.Stderr == "" {
		return e.Host + ": " + outcome
	}
	return fmt.Sprintf("%s: %s: %s", e.Host, outcome, e.Stderr)
}

// onHost puts the host's name before an error that lacks it.
func onHost(name string, err error) error {
	if _, named := errors.AsType[*ExitError](err); err == nil || named {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// oneLine makes what a program printed fit inside an error message.
func oneLine(output string) string {
	const limit = 400
	line := strings.Join(strings.Fields(output), " ")
	if len(line) > limit {
		line = "..." + strings.ToValidUTF8(line[len(line)-limit:], "")
	}
	return line
}
