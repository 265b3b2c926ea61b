//go:build e2e

package e2e

import (
	"os"
	"strings"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const busybox = lab.RegistryAddress + "/library/busybox:1"

// tryKubectlWith uses a kubeconfig as it is, as a user on the controller would.
func (c *cluster) tryKubectlWith(kubeconfig, args string) result {
	all := append([]string{"--kubeconfig", c.path(kubeconfig)}, strings.Fields(args)...)
	return c.capture(c.lab.Command(c.Context(), c.lab.Tool("kubectl"), all...))
}

func (c *cluster) kubectlWith(kubeconfig, args string) string {
	c.Helper()
	r := c.tryKubectlWith(kubeconfig, args)
	if r.code != 0 {
		c.Fatalf("kubectl %s: %s", args, r.stderr)
	}
	return r.stdout
}

// createWith tries again, since an API server fails the requests that it has sent to an etcd member which is gone.
func (c *cluster) createWith(kubeconfig, args string) {
	c.Helper()
	c.eventually("kubectl creates "+args, func() bool {
		r := c.tryKubectlWith(kubeconfig, "create "+args)
		return r.code == 0 || strings.Contains(r.stderr, "already exists")
	})
}

func (c *cluster) areReady(via *lab.Host, nodes ...*lab.Host) {
	c.Helper()
	for _, h := range nodes {
		c.equal(h.Name+" is Ready",
			c.kubectl(via, "get node "+h.Name+` -o jsonpath={.status.conditions[?(@.type=="Ready")].status}`), "True")
	}
}

// podsTalk has a pod on one node fetch a page from a pod on another, by its address and by its Service's name.
func (c *cluster) podsTalk(via, from, to *lab.Host) {
	c.Helper()
	pods, err := os.ReadFile("../../scripts/demo-pods.yaml")
	c.check(err)
	c.write("pods.yml", strings.NewReplacer("CLIENT_NODE", from.Name, "SERVER_NODE", to.Name, "IMAGE", busybox).Replace(string(pods)))
	c.eventually("the pods are created", func() bool { return c.tryKubectl(via, "apply -f "+c.path("pods.yml")).code == 0 })
	c.eventually("the pods run", func() bool {
		return c.tryKubectl(via, "get pods client server -o jsonpath={..ready}").stdout == "true true"
	})
	address := c.kubectl(via, "get pod server -o jsonpath={.status.podIP}")
	for _, target := range []string{address, "server", "server.default.svc.cluster.local"} {
		c.eventually("a pod reaches "+target, func() bool {
			return c.tryKubectl(via, "exec client -- timeout 5 wget -qO- http://"+target+":8080").stdout == "hello from "+to.Name+"\n"
		})
	}
}

// encryptsSecrets writes one through an API server, and reads it through another and from etcd.
func (c *cluster) encryptsSecrets(writer, reader *lab.Host, members []*lab.Host) {
	c.Helper()
	c.kubectl(writer, "create secret generic sealed --from-literal=word=swordfish")
	stored := c.value(mainPort, "/registry/secrets/default/sealed", members...)
	c.contains(stored, "k8s:enc:secretbox:v1:key:")
	c.lacks(stored, "swordfish")
	c.hasSecret(reader)
}

func (c *cluster) hasSecret(h *lab.Host) {
	c.Helper()
	c.equal("the Secret", c.kubectl(h, "get secret sealed -o go-template={{.data.word|base64decode}}"), "swordfish")
}
