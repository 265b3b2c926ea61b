// Command etcdspray makes etcd, and the API servers that depend on it, match a Kubespray inventory.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/internal/ui"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/inventory"
)

const (
	exitFailure  = 1
	exitBadInput = 2
	exitDiffers  = 3
)

var (
	// errDiffers ends a command that has printed what it found.
	errDiffers = errors.New("differs")
	// errReported does the same for bad input.
	errReported    = errors.New("reported")
	errInterrupted = errors.New("interrupted; run the command again to finish the job")
)

// inputError is the user's to fix: a wrong flag, argument or file.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

func main() {
	a := &app{out: os.Stdout, console: ui.NewConsole(os.Stderr)}
	os.Exit(a.run(a.interruptible(), os.Args[1:]))
}

// run runs a command line, and gives its exit code.
func (a *app) run(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		err = badInput(fmt.Errorf("%s\nsee `%s --help`", strings.TrimSpace(err.Error()), cmd.CommandPath()))
	}
	return a.exitCode(err)
}

// interruptible gives a context that the first Ctrl-C ends. The second ends the process.
func (a *app) interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A reader that goes away, such as head, must not end a rollout half-way.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		<-signals
		a.console.Warn("stopping once any stop or start that is under way is done; press Ctrl-C again to stop at once")
		cancel(errInterrupted)
		<-signals
		os.Exit(exitFailure)
	}()
	return ctx
}

func (a *app) exitCode(err error) int {
	a.console.Clear()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDiffers):
		return exitDiffers
	case errors.Is(err, errReported):
		return exitBadInput
	case errors.Is(err, errInterrupted):
		a.console.Error(errInterrupted.Error())
		return exitFailure
	}
	a.console.Error(a.redact(err.Error()))
	_, isInput := errors.AsType[inputError](err)
	_, isInventory := errors.AsType[*inventory.Error](err)
	_, isInvalid := errors.AsType[*rules.InvalidError](err)
	isWrongUse := errors.Is(err, workflow.ErrLimited) || errors.Is(err, workflow.ErrSameMachine) || errors.Is(err, workflow.ErrNoSuchNode)
	if isInput || isInventory || isInvalid || isWrongUse {
		return exitBadInput
	}
	return exitFailure
}
