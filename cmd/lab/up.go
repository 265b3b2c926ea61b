package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func upCommand(name *lab.Name) *cobra.Command {
	var (
		f    labFlags
		wait bool
	)
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a lab and leave it running",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := f.options(cmd)
			options.Name = *name
			switch {
			case err != nil:
				return err
			case os.Getenv(daemonVariable) != "":
				return runDaemon(cmd.Context(), options)
			case !wait && isUp(*name):
				return errors.New("a lab is already up: run \"lab down\" first, or pass --wait")
			}
			return detach(cmd.Context())
		},
	}
	f.addFlags(cmd)
	cmd.Flags().BoolVar(&wait, "wait", false, "if an earlier \"lab up\" has the lab, wait for it to go down")
	return cmd
}

// detach runs this command again in a session of its own, and waits until its lab is up.
func detach(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ready, announce, err := os.Pipe()
	if err != nil {
		return err
	}
	defer ready.Close()
	daemon := exec.Command(self, os.Args[1:]...)
	daemon.Dir = "/"
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.Stdout = os.Stdout
	daemon.Stderr = os.Stderr
	daemon.ExtraFiles = []*os.File{announce}
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(daemon.Start(), announce.Close()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = daemon.Process.Signal(os.Interrupt) })()
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		_ = daemon.Wait() // it has said why
		return errors.New("the lab did not start")
	}
	return nil
}
