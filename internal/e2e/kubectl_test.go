//go:build e2e

package e2e

import (
	"slices"
	"strings"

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
