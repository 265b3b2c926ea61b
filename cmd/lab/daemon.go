package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const (
	// daemonVariable marks the detached copy of "lab up" that runs the lab.
	daemonVariable = "LAB_DAEMON"
	// readyDescriptor is where the daemon tells its parent that the lab is up.
	readyDescriptor = 3
)

// daemonSocket answers while a lab started by "lab up" is running.
func daemonSocket(name lab.Name) string { return name.RunDir() + "/daemon.sock" }

// request asks the daemon to take the lab down, to do something to a host, or else for the variables of some releases.
type request struct {
	Down             bool
	Power, Host      string
	Etcd, Kubernetes string
}

type reply struct{ Vars, Error string }

var errNoLab = errors.New("no lab is up: run \"lab up\" first")

func askDaemon(name lab.Name, r request) (vars string, err error) {
	conn, err := net.Dial("unix", daemonSocket(name))
	if err != nil {
		return "", errNoLab
	}
	defer conn.Close()
	if err := json.NewEncoder(conn).Encode(r); err != nil {
		return "", err
	}
	var answer reply
	if err := json.NewDecoder(conn).Decode(&answer); err != nil {
		return "", err
	}
	if answer.Error != "" {
		return "", errors.New(answer.Error)
	}
	return answer.Vars, nil
}

func isUp(name lab.Name) bool {
	_, err := askDaemon(name, request{})
	return !errors.Is(err, errNoLab)
}

// runDaemon runs the lab until "lab down" or a signal ends it.
func runDaemon(ctx context.Context, options lab.Options) error {
	syscall.CloseOnExec(readyDescriptor)
	l, err := lab.Start(ctx, options)
	if err != nil {
		return err
	}
	defer l.Close()
	if err := os.RemoveAll(daemonSocket(options.Name)); err != nil {
		return err
	}
	listener, err := net.Listen("unix", daemonSocket(options.Name))
	if err != nil {
		return err
	}
	defer listener.Close()
	context.AfterFunc(ctx, func() { listener.Close() })

	for _, host := range l.Hosts {
		fmt.Printf("%-4s %-11s %s\n", host.Name, host.IP, host.IPv6)
	}
	if err := releaseParent(options.Name); err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		if down := serve(ctx, conn, l, listener); down {
			return nil
		}
	}
}

func serve(ctx context.Context, conn net.Conn, l *lab.Lab, listener net.Listener) (down bool) {
	defer conn.Close()
	var r request
	var answer reply
	err := json.NewDecoder(conn).Decode(&r)
	switch {
	case err != nil:
	case r.Down:
		err = errors.Join(listener.Close(), l.Close())
	case r.Power != "":
		err = switchPower(ctx, l, r.Power, r.Host)
	default:
		answer.Vars, err = l.VarsFor(r.Etcd, r.Kubernetes)
	}
	if err != nil {
		answer.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(answer) // the caller may have gone
	return r.Down
}

// releaseParent lets go of the caller's terminal or pipe, and lets "lab up" return.
func releaseParent(name lab.Name) error {
	log, err := os.Create(name.RunDir() + "/daemon.log")
	if err != nil {
		return err
	}
	defer log.Close()
	for _, descriptor := range []int{unix.Stdout, unix.Stderr} {
		if err := unix.Dup3(int(log.Fd()), descriptor, 0); err != nil {
			return err
		}
	}
	ready := os.NewFile(readyDescriptor, "ready")
	defer ready.Close()
	_, err = ready.WriteString("up")
	return err
}
