//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// writer is a client that writes all the time, and remembers what was acknowledged.
type writer struct {
	*cluster
	client *clientv3.Client
	prefix string
	stop   context.CancelFunc
	done   chan struct{}

	acknowledged []string
	longestPause time.Duration
}

func (c *cluster) client(port int, hosts []*lab.Host) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{
		Endpoints: urls(port, hosts...), Logger: zap.NewNop(), MaxUnaryRetries: 1,
		// The certificates are read anew for each connection, as they may be rotated. etcdctl verifies the servers.
		TLS: &tls.Config{InsecureSkipVerify: true, GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			_, cert, key := adminFiles(hosts)
			pair, err := tls.LoadX509KeyPair(cert, key)
			return &pair, err
		}},
		DialOptions: []grpc.DialOption{
			grpc.WithContextDialer(func(ctx context.Context, address string) (net.Conn, error) {
				return c.lab.DialContext(ctx, "tcp", address)
			}),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 500 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second},
				MinConnectTimeout: 3 * time.Second,
			}),
		},
	})
	c.check(err)
	c.Cleanup(func() { _ = client.Close() })
	return client
}

func (c *cluster) startWriter(port int, hosts []*lab.Host) *writer {
	ctx, stop := context.WithCancel(c.Context())
	prefix := fmt.Sprint("/w/", time.Now().UnixNano(), "/")
	w := &writer{cluster: c, client: c.client(port, hosts), prefix: prefix, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(w.done)
		var last time.Time
		for i := 0; ctx.Err() == nil; i++ {
			attempt, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
			key := fmt.Sprint(w.prefix, i)
			if _, err := w.client.Put(attempt, key, "v"); err == nil {
				if !last.IsZero() {
					w.longestPause = max(w.longestPause, time.Since(last))
				}
				last = time.Now()
				w.acknowledged = append(w.acknowledged, key)
			}
			cancel()
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return w
}

func (w *writer) close() {
	w.stop()
	<-w.done
	_ = w.client.Close()
}

// lost lists the acknowledged writes that the members do not have.
func (w *writer) lost(port int, via []*lab.Host) []string {
	have := map[string]bool{}
	for key := range strings.FieldsSeq(w.etcdctl(port, via, "get", "--prefix", w.prefix, "--keys-only")) {
		have[key] = true
	}
	return slices.DeleteFunc(slices.Clone(w.acknowledged), func(key string) bool { return have[key] })
}

// underWrites runs an operation while each cluster is written to, and then checks the voters and every acknowledged write.
func (c *cluster) underWrites(what string, voters []*lab.Host, operation func()) time.Duration {
	c.Helper()
	writers := map[int]*writer{}
	for _, port := range c.ports() {
		writers[port] = c.startWriter(port, unique(slices.Concat(voters, c.hosts)))
	}
	operation()
	c.hasVoters(voters...)
	var longest time.Duration
	for port, w := range writers {
		w.close()
		if len(w.acknowledged) == 0 {
			c.check(errors.New("no write was acknowledged"))
		}
		c.equal("lost writes", w.lost(port, voters), []string{})
		pause := w.longestPause.Round(time.Millisecond)
		c.Logf("%s: %d writes to port %d, none lost, longest pause %s", what, len(w.acknowledged), port, pause)
		longest = max(longest, w.longestPause)
	}
	return longest
}

func unique(hosts []*lab.Host) []*lab.Host {
	var all []*lab.Host
	for _, h := range hosts {
		if !slices.Contains(all, h) {
			all = append(all, h)
		}
	}
	return all
}

// fill writes some megabytes.
func (c *cluster) fill(megabytes int, hosts ...*lab.Host) {
	client := c.client(mainPort, hosts)
	value := strings.Repeat("x", 1<<20)
	for i := range megabytes {
		c.eventually("a write is acknowledged", func() bool {
			_, err := client.Put(c.Context(), fmt.Sprint("big-", i), value)
			return err == nil
		})
	}
	c.check(client.Close())
}
