// Command lab keeps a lab running for trying etcdspray by hand. See docs/lab.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	name := new(lab.Name)
	root := &cobra.Command{
		Use:               "lab",
		Short:             "Run real SSH hosts, a file mirror and an image registry on this machine",
		SilenceUsage:      true,
		SilenceErrors:     true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Name() != "help" && os.Geteuid() != 0 {
				return errors.New("the lab takes root: run it with sudo")
			}
			return name.Check()
		},
	}
	root.PersistentFlags().StringVar((*string)(name), "name", "", "the lab's `name`, to run several side by side (default $LAB_NAME)")
	root.AddCommand(buildCommand(), upCommand(name), sshCommand(name), execCommand(name), varsCommand(name), powerCommand(name),
		downCommand(name))
	return root
}
