//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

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

// watchMustRelist resumes a watch where an informer would, after its connection broke.
func (c *cluster) watchMustRelist(h *lab.Host, resourceVersion string) {
	c.Helper()
	event := c.kubectl(h, "get --raw /api/v1/namespaces/default/configmaps?watch=1&timeoutSeconds=5&resourceVersion="+resourceVersion)
	first, _ := bufio.NewReader(strings.NewReader(event)).ReadString('\n')
	c.contains(first, `"code":410`)
}
