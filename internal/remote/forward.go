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
	ctx, stop := context.WithTimeoutCause(ctx, startPatience*c.timeout, fmt.Errorf("no answer within %v", startPatience*c.timeout))
	defer stop()
	if !c.noForwarding.Load() {
		conn, err := c.transport.dial(ctx, network, addr)
		if !errors.Is(err, errForwardingDenied) {
			return conn, err
		}
		c.noForwarding.Store(true)
	}
	return c.relay(ctx, addr, relays())
}

// A relay is shell code that connects to $host and $port, prints an empty line,
// and then copies both ways until either side ends.
type relay struct{ program, code string }

func relays() []relay {
	return []relay{
		// Without --norc, a bash that finds itself under sshd reads .bashrc, which may print.
		{"bash", `BASH_ENV= exec bash --norc -c 'exec 3<>"/dev/tcp/$0/$1" || exit; echo; exec 2>/dev/null
cat <&3 & exec >/dev/null; cat >&3; kill $!' "$host" "$port"`},

		{"python3", `exec python3 -I -c 'import os, shutil, socket, sys, threading
s = socket.create_connection((sys.argv[1], int(sys.argv[2])))
s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
os.write(1, b"\n")
def pump(source, sink):
    try:
        for data in iter(lambda: os.read(source, 65536), b""):
            while data: data = data[os.write(sink, data):]
    finally: os._exit(0)
threading.Thread(target=pump, args=(0, s.fileno())).start()
pump(s.fileno(), 1)' "$host" "$port"`},

		// socat and nc do not say when they have connected, so they try the port first.
		{"socat", `case $host in *:*) to="TCP6:[$host]:$port";; *) to="TCP:$host:$port";; esac
socat -u /dev/null "$to" || exit; echo; exec socat - "$to,nodelay"`},

		{"perl", `exec perl -MIO::Socket::IP -e '$s = IO::Socket::IP->new(PeerHost => $ARGV[0], PeerPort => $ARGV[1]) or die "$@\n";
syswrite STDOUT, "\n"; $| = 1; close STDERR;
$child = fork // exit 1;
if (!$child) { print $b while sysread $s, $b, 65536; exit }
close STDOUT; print $s $b while sysread STDIN, $b, 65536; kill "TERM", $child' "$host" "$port"`},

		// The last resort: OpenBSD's nc notices that the server has closed only when it next writes.
		{"nc", `nc -vz "$host" "$port" </dev/null >&2 || exit; echo; exec 3<&0 2>/dev/null
trap 'kill $!' TERM; { cat <&3; kill $$; } | nc "$host" "$port" & exec >/dev/null; wait`},
	}
}

// relay runs, as the login user, the first of the candidates that the host has.
func (c *Conn) relay(ctx context.Context, addr string, candidates []relay) (net.Conn, error) {
	host, port, err := splitAddress(addr)
	if err != nil {
		return nil, err
	}
	var script strings.Builder
	var programs []string
	fmt.Fprintf(&script, "host=%s port=%d\n", Quote(host), port)
	for _, r := range candidates {
		fmt.Fprintf(&script, "if command -v %s >/dev/null; then\n%s\nexit\nfi\n", r.program, r.code)
		programs = append(programs, r.program)
	}
	fmt.Fprintf(&script, "echo sshd does not forward TCP: set AllowTcpForwarding, or install one of %s >&2; exit 1", strings.Join(programs, ", "))

	sh, err := c.launch(ctx, script.String(), Become{}, lasting)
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
	return errors.New("the relay ended without saying why")
}
