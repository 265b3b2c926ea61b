//go:build e2e

package e2e

import (
	"io"
	"net"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// startLoadBalancer is a user's load balancer: it passes each connection to the first API server that takes it.
func (c *cluster) startLoadBalancer(address string, servers ...*lab.Host) {
	listener, err := c.lab.Listen(address)
	c.check(err)
	c.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		for _, h := range servers {
			if server, err := c.lab.DialContext(c.Context(), "tcp", h.IP+":6443"); err == nil {
				go func() {
					_, _ = io.Copy(server, client)
					_ = server.Close()
				}()
				_, _ = io.Copy(client, server)
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
}
