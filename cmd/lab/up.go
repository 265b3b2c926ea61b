package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"
)

func upCommand() *cobra.Command {
	var (
		s    shape
		wait bool
	)
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a lab and leave it running",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := s.options(cmd)
			switch {
			case err != nil:
				return err
			case os.Getenv(keeperVariable) != "":
				return keep(cmd.Context(), options)
			case !wait && isUp():
				return errors.New("a lab is already up: run \"lab down\" first, or pass --wait")
			}
			return detach(cmd.Context())
		},
	}
	s.addFlags(cmd)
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
	keeper := exec.Command(self, os.Args[1:]...)
	keeper.Dir = "/"
	keeper.Env = append(os.Environ(), keeperVariable+"=1")
	keeper.Stdout = os.Stdout
	keeper.Stderr = os.Stderr
	keeper.ExtraFiles = []*os.File{announce}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := errors.Join(keeper.Start(), announce.Close()); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = keeper.Process.Signal(os.Interrupt) })()
	if _, err := ready.Read(make([]byte, 1)); err != nil {
		_ = keeper.Wait() // it has said why
		return errors.New("the lab did not start")
	}
	return nil
}
