//go:build e2e

package e2e

import (
	"context"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

func kubectlFlags(h *lab.Host) []string {
	return []string{"--kubeconfig", h.Root + "/etc/kubernetes/admin.conf", "--server", "https://" + h.IP + ":6443"}
}

func (c *cluster) tryKubectl(h *lab.Host, args string) result {
	all := slices.Concat(kubectlFlags(h), []string{"--request-timeout", "20s"}, strings.Fields(args))
	return c.capture(c.lab.Command(c.Context(), c.lab.Tool("kubectl"), all...))
}

// kubectl asks the API server on one host.
func (c *cluster) kubectl(h *lab.Host, args string) string {
	c.Helper()
	r := c.tryKubectl(h, args)
	if r.code != 0 {
		c.Fatalf("kubectl %s: %s", args, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

func (c *cluster) putObject(h *lab.Host, name string) {
	c.Helper()
	c.kubectl(h, "create configmap "+name+" --from-literal=says=hello")
}

func (c *cluster) hasObject(h *lab.Host, name string) {
	c.Helper()
	c.eventually(h.Name+" serves "+name, func() bool {
		return c.tryKubectl(h, "get configmap "+name+" -o jsonpath={.data.says}").stdout == "hello"
	})
}

func (c *cluster) hasNodes(via *lab.Host, nodes ...*lab.Host) {
	c.Helper()
	var want []string
	for _, h := range nodes {
		want = append(want, "node/"+h.Name)
	}
	c.equal("nodes", strings.Fields(c.kubectl(via, "get nodes -o name")), slices.Sorted(slices.Values(want)))
}

var etcdURL = regexp.MustCompile(`https://[0-9.]+:23(79|83)`)

// isWired checks the running API servers, their manifests, their kubeadm configurations and the ConfigMap.
func (c *cluster) isWired(servers []*lab.Host, voters ...*lab.Host) {
	c.Helper()
	var want []string
	for _, port := range c.ports() {
		want = append(want, urls(port, voters...)...)
	}
	places := map[string]string{"the ConfigMap": c.kubectl(servers[0], "-n kube-system get configmap kubeadm-config -o jsonpath={.data}")}
	for _, h := range servers {
		places["the process on "+h.Name] = c.on(h, "pgrep -a -x kube-apiserver")
		places["the manifest on "+h.Name] = c.on(h, "cat /etc/kubernetes/manifests/kube-apiserver.yaml")
		places["the configuration on "+h.Name] = c.on(h, "cat /etc/kubernetes/kubeadm-config.yaml")
		c.kubectl(h, "get --raw /readyz")
	}
	for place, text := range places {
		c.equal(place, slices.Sorted(slices.Values(etcdURL.FindAllString(text, -1))), slices.Sorted(slices.Values(want)))
	}
}

// apiAnswers fails if there is a moment of an operation at which no API server can read from etcd.
func (c *cluster) apiAnswers(servers []*lab.Host, operation func()) {
	c.Helper()
	ctx, stop := context.WithCancel(c.Context())
	defer stop()
	rounds := make(chan int)
	failures := 0
	go func() {
		n := 0
		for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
			answers := func(h *lab.Host) bool {
				return c.lab.Command(context.WithoutCancel(ctx), c.lab.Tool("kubectl"),
					append(kubectlFlags(h), "--request-timeout", "10s", "get", "--raw", "/api/v1/namespaces/default")...).Run() == nil
			}
			n++
			if !slices.ContainsFunc(servers, answers) {
				failures++
			}
		}
		rounds <- n
	}()
	operation()
	stop()
	if n := <-rounds; failures > 0 || n == 0 {
		c.Fatalf("no API server answered in %d of %d rounds", failures, n)
	}
}

// balance is a user's load balancer: it passes each connection to the first API server that takes it.
func (c *cluster) balance(address string, servers ...*lab.Host) {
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

// stopMember stops a member as a fault would, and returns what starts it again.
func (c *cluster) stopMember(h *lab.Host) (start func()) {
	if c.on(h, "ls /etc/kubernetes/manifests/etcd.yaml 2>/dev/null || :") == "" {
		c.on(h, "systemctl stop etcd")
		return func() { c.on(h, "systemctl start --no-block etcd") }
	}
	c.on(h, `mv /etc/kubernetes/manifests/etcd.yaml /root/
while pgrep -f '^etcd .*--data-dir=/var/lib/etcd ' >/dev/null; do sleep 0.2; done`)
	return func() { c.on(h, "mv /root/etcd.yaml /etc/kubernetes/manifests/") }
}
