package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
)

// DialContext opens a TCP connection from the host. Where sshd does not forward, a program on
// the host relays. A closed port gives syscall.ECONNREFUSED, and never ErrUnreachable.
func (c *Conn) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := c.dial(ctx, network, addr)
	if err != nil {
		return nil, fmt.Errorf("%s: connecting to %s: %w", c.name, addr, err)
	}
	return conn, nil
}

func (c *Conn) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil, net.UnknownNetworkError(network)
	}
	ctx, cancel := within(ctx, c.life)
	defer cancel()
	timeout := startTimeoutFactor * c.timeout
	ctx, stop := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer stop()
	if !c.noForwarding.Load() {
		conn, err := c.transport.dial(ctx, network, addr)
		if !errors.Is(err, errForwardingDenied) {
			return conn, err
		}
		c.noForwarding.Store(true)
	}
	return c.relay(ctx, addr, relayPrograms())
}

// relayPrograms are those that relay.sh can use, best first.
// OpenBSD's nc is last, because it notices that the server has closed only when it next writes.
func relayPrograms() []string { return []string{"bash", "python3", "socat", "perl", "nc"} }

// relay runs, as the login user, the first of the programs that the host has.
func (c *Conn) relay(ctx context.Context, addr string, programs []string) (net.Conn, error) {
	host, port, err := splitAddress(addr)
	if err != nil {
		return nil, err
	}
	args := append([]string{host, fmt.Sprint(port)}, programs...)
	sh, err := c.launch(ctx, withArgs(relayScript, args...), Become{}, longLived)
	if err != nil {
		return nil, err
	}
	_, err = await(ctx, func() (string, error) {
		line, err := sh.stdout.ReadString('\n')
		if err != nil {
			return "", relayFailure(sh.result())
		}
		return line, nil
	}, nil)
	if err != nil {
		sh.abort()
		return nil, err
	}
	return newPipeConn(sh.stdout, sh, sh.abort, addr), nil
}

func relayFailure(result error) error {
	if exit, ok := errors.AsType[*ExitError](result); ok && exit.Stderr != "" {
		return connectError(exit.Stderr)
	}
	if errors.Is(result, ErrUnreachable) {
		return result
	}
	return errors.New("the relay program on the host ended with no message; set AllowTcpForwarding yes in sshd_config")
}
