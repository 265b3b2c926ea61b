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
			return nil
		},
	}
	root.AddCommand(buildCommand(), upCommand(), sshCommand(), execCommand(), varsCommand(), downCommand())
	return root
}
