package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const (
	// keeperSocket answers while a lab started by "lab up" is running.
	keeperSocket = lab.RunDir + "/keeper.sock"
	// keeperVariable marks the detached copy of "lab up" that keeps the lab.
	keeperVariable = "LAB_KEEPER"
	// readyDescriptor is where the keeper tells its parent that the lab is up.
	readyDescriptor = 3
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
	keeper.Dir, keeper.Env = "/", append(os.Environ(), keeperVariable+"=1")
	keeper.Stdout, keeper.Stderr, keeper.ExtraFiles = os.Stdout, os.Stderr, []*os.File{announce}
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

// keep runs the lab until "lab down" or a signal ends it.
func keep(ctx context.Context, options lab.Options) error {
	syscall.CloseOnExec(readyDescriptor)
	l, err := lab.Start(ctx, options)
	if err != nil {
		return err
	}
	defer l.Close()
	if err := os.RemoveAll(keeperSocket); err != nil {
		return err
	}
	listener, err := net.Listen("unix", keeperSocket)
	if err != nil {
		return err
	}
	defer listener.Close()
	context.AfterFunc(ctx, func() { listener.Close() })

	for _, host := range l.Hosts {
		fmt.Printf("%-4s %-11s %s\n", host.Name, host.IP, host.IPv6)
	}
	if err := releaseParent(); err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		// A connection that says nothing only asked whether the lab is up.
		if request, _ := io.ReadAll(conn); len(request) == 0 {
			conn.Close()
			continue
		}
		if err := errors.Join(listener.Close(), l.Close()); err != nil {
			fmt.Fprint(conn, err)
		}
		return conn.Close()
	}
}

// releaseParent lets go of the caller's terminal or pipe, and lets "lab up" return.
func releaseParent() error {
	log, err := os.Create(lab.RunDir + "/keeper.log")
	if err != nil {
		return err
	}
	defer log.Close()
	if err := errors.Join(unix.Dup3(int(log.Fd()), unix.Stdout, 0), unix.Dup3(int(log.Fd()), unix.Stderr, 0)); err != nil {
		return err
	}
	ready := os.NewFile(readyDescriptor, "ready")
	defer ready.Close()
	_, err = ready.WriteString("up")
	return err
}

func isUp() bool {
	conn, err := net.Dial("unix", keeperSocket)
	return err == nil && conn.Close() == nil
}
