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

	"github.com/etcdspray/etcdspray/internal/progress"
	"github.com/etcdspray/etcdspray/internal/ui"
)

func main() {
	a := &app{out: os.Stdout, console: ui.NewConsole(os.Stderr)}
	os.Exit(a.run(a.interruptible(), os.Args[1:]))
}

// run runs a command line, and gives its exit code.
func (a *app) run(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	ctx = progress.Listen(ctx, func(step string, s progress.Status) {
		s.Text = a.redact(s.Text)
		a.console.Report(step, s)
	})
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		a.format = formatIn(args)
		err = withCode(codeUsage, badInput(fmt.Errorf("%s\nsee `%s --help`", strings.TrimSpace(err.Error()), cmd.CommandPath())))
	}
	if err != nil && errors.Is(context.Cause(ctx), errInterrupted) {
		err = errInterrupted
	}
	return a.end(err)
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
		os.Exit(a.end(errInterrupted))
	}()
	return ctx
}
