package remote

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

// pipeConn makes a net.Conn of a stream. An SSH channel has no deadlines, and
// closing it wakes no reader until the other side agrees; TLS and gRPC need both.
type pipeConn struct {
	net.Conn
	remote  streamAddr
	release func()
}

func newPipeConn(r io.Reader, w io.Writer, release func(), addr string) net.Conn {
	near, far := net.Pipe()
	conn := &pipeConn{Conn: near, remote: streamAddr(addr), release: sync.OnceFunc(release)}
	go func() {
		defer far.Close()
		pump(far, r)
	}()
	go func() {
		defer conn.release()
		pump(w, far)
		_, _ = io.Copy(io.Discard, far) // after a failed write, what the other side sent can still be read
	}()
	return conn
}

// pump copies until either side ends. Its buffer is small, since there may be hundreds.
func pump(w io.Writer, r io.Reader) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, make([]byte, 16<<10))
}

func (c *pipeConn) Close() error {
	time.AfterFunc(time.Second, c.release) // in case the last write never gets through
	return c.Conn.Close()
}

func (c *pipeConn) RemoteAddr() net.Addr { return c.remote }

type streamAddr string

func (streamAddr) Network() string  { return "tcp" }
func (a streamAddr) String() string { return string(a) }

func splitAddress(addr string) (host string, port uint16, err error) {
	host, portText, err := net.SplitHostPort(addr)
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || host == "" || host[0] == '-' {
		return "", 0, fmt.Errorf("%q is not host:port", addr)
	}
	return host, uint16(number), nil
}
