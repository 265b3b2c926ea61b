package main

import (
	"context"
	"io"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func sshCommand(name *lab.Name) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ssh N [COMMAND...]",
		Short: "Log in to host N as root",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			host := "root@" + hostName(args[0])
			return execAsController(cmd.Context(), *name, append([]string{"ssh", host}, args[1:]...))
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func execCommand(name *lab.Name) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec COMMAND...",
		Short: "Run a command in the lab's network, with its keys, etcdctl and kubectl",
		Args:  cobra.MinimumNArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return execAsController(cmd.Context(), *name, args) },
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func varsCommand(name *lab.Name) *cobra.Command {
	var r request
	cmd := &cobra.Command{
		Use:   "vars",
		Short: "Print the variables that an inventory needs in this lab",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			vars, err := askDaemon(*name, r)
			if err != nil {
				return err
			}
			_, err = io.WriteString(cmd.OutOrStdout(), vars)
			return err
		},
	}
	cmd.Flags().StringVar(&r.Etcd, "etcd", "", "another etcd `release` that the lab serves")
	cmd.Flags().StringVar(&r.Kubernetes, "kubernetes", "", "another Kubernetes `release` that the lab serves")
	return cmd
}

// execAsController replaces this process, so that the terminal, signals and exit status are the command's.
func execAsController(ctx context.Context, name lab.Name, args []string) error {
	// The lab of a running test has no daemon, and is left alone.
	if !isUp(name) {
		return errNoLab
	}
	controller, err := lab.Attach(name)
	if err != nil {
		return err
	}
	cmd := controller.Command(ctx, args[0], args[1:]...)
	if cmd.Err != nil {
		return cmd.Err
	}
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Env)
}
