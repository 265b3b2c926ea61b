//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// delay relays a local port to a host's sshd, and holds everything back for half a round trip each way.
func (c *cluster) delay(port int, h *lab.Host, roundTrip time.Duration) {
	listener, err := c.lab.Listen(fmt.Sprint("127.0.0.1:", port))
	c.check(err)
	c.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := c.lab.DialContext(c.Context(), "tcp", h.IP+":22"); err == nil {
				go relayLate(client, server, roundTrip/2)
				go relayLate(server, client, roundTrip/2)
			}
		}
	}()
}

func relayLate(to net.Conn, from io.Reader, lag time.Duration) {
	type packet struct {
		due  time.Time
		data []byte
	}
	packets := make(chan packet, 4096)
	go func() {
		defer to.Close()
		for p := range packets {
			time.Sleep(time.Until(p.due))
			_, _ = to.Write(p.data)
		}
	}()
	defer close(packets)
	for err := error(nil); err == nil; {
		data := make([]byte, 32<<10)
		n := 0
		n, err = from.Read(data)
		packets <- packet{time.Now().Add(lag), data[:n]}
	}
}

// BenchmarkRoundTrips times a run with nothing to change at 50 ms of latency, with the usual files and with 100 more.
func BenchmarkRoundTrips(b *testing.B) {
	const latency = 50 * time.Millisecond
	c := benchCluster(b, lab.Hosts(3, lab.Bare))
	c.quietly("apply")
	idle := func() time.Duration { return median(5, nothing, func() { c.quietly("apply") }) }
	roundTrips := func(firstPort int) float64 {
		clear(c.hostVars)
		near := idle()
		for i, h := range c.hosts {
			c.delay(firstPort+i, h, latency)
			c.hostVars[h] = fmt.Sprintf("ansible_host=127.0.0.1 ansible_port=%d ansible_ssh_extra_args='-o HostKeyAlias=%s'",
				firstPort+i, h.IP)
		}
		return float64(idle()-near) / float64(latency)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(roundTrips(2200), "round-trips")
	c.eachHost("cd /etc/ssl/etcd/ssl; for i in $(seq 100); do cp ca.pem node-w$i.pem; done")
	b.ReportMetric(roundTrips(2300), "round-trips-with-100-more-files")
}
