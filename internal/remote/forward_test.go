package remote

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// checkStream holds a way of connecting to what gRPC expects of it.
func checkStream(t *testing.T, dial func(addr string) (net.Conn, error)) {
	t.Helper()
	if _, err := dial(closedPort()); !errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, ErrUnreachable) {
		t.Errorf("closed port: got %v", err)
	}

	greeter := must(dial(listen(t, func(conn net.Conn) { _, _ = io.WriteString(conn, "bye") })))
	defer greeter.Close()
	if strings.HasSuffix(t.Name(), "/nc") { // it sees the end only by writing
		go func() {
			for err := error(nil); err == nil; _, err = io.WriteString(greeter, "?") {
				time.Sleep(200 * time.Millisecond)
			}
		}()
	}
	if got, err := io.ReadAll(greeter); string(got) != "bye" || err != nil {
		t.Errorf("until the server closes: got %q, %v", got, err)
	}

	ended := make(chan struct{})
	conn := must(dial(listen(t, func(conn net.Conn) {
		if n, _ := io.Copy(conn, conn); n > 0 {
			close(ended)
		}
	})))
	_ = conn.SetReadDeadline(time.Now())
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("past the deadline: got %v", err)
	}
	_ = conn.SetReadDeadline(time.Time{})
	data := noise(3 << 20)
	go func() { _, _ = conn.Write(data) }()
	if got := must(io.ReadAll(io.LimitReader(conn, int64(len(data))))); !bytes.Equal(got, data) {
		t.Error("the echo differs")
	}
	go conn.Close()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("Close did not end a read")
	}
	<-ended
}

func TestDialContext(t *testing.T) {
	eachTransport(t, func(t *testing.T, _ *world, conn *Conn) {
		checkStream(t, func(addr string) (net.Conn, error) { return conn.DialContext(t.Context(), "tcp", addr) })
	})
}

// TestRelays tries the choice among the relays, and then each one that this machine has.
func TestRelays(t *testing.T) {
	w := newWorld(t)
	conn := w.dial(w.serve(&server{noForwarding: true, rc: "echo Welcome"}).target())
	checkStream(t, func(addr string) (net.Conn, error) { return conn.DialContext(t.Context(), "tcp", addr) })
	for _, program := range relayPrograms() {
		if _, err := exec.LookPath("/usr/bin/" + program); err == nil {
			t.Run(program, func(t *testing.T) {
				checkStream(t, func(addr string) (net.Conn, error) { return conn.relay(t.Context(), addr, []string{program}) })
			})
		}
	}
	_, err := conn.relay(t.Context(), closedPort(), []string{"no-such-program"})
	wantError(t, err, "AllowTcpForwarding", "no-such-program")
}

func TestHTTP2OverRelay(t *testing.T) {
	w := newWorld(t)
	conn := w.dial(w.serve(&server{noForwarding: true}).target())
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	web.EnableHTTP2 = true
	web.StartTLS()
	defer web.Close()
	web.Client().Transport.(*http.Transport).DialContext = conn.DialContext
	response, err := web.Client().Get(web.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.ProtoMajor != 2 || response.StatusCode != http.StatusNotFound {
		t.Errorf("got %s %s", response.Proto, response.Status)
	}
}
