//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// webService has two replicas on two nodes, of which a drain may take one at a time.
const webService = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 5}]
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      containers:
      - name: web
        image: ` + busybox + `
        command: [sh, -c, "mkdir /www; echo hello >/www/index.html; httpd -p 8080 -h /www; trap 'sleep 4; exit' TERM; sleep 100000 & wait"]
        readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, timeoutSeconds: 5}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, selector: {app: web}, ports: [{port: 8080, nodePort: 30080}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
`

func (c *cluster) runWebService(via *lab.Host) {
	c.Helper()
	c.write("web.yml", webService)
	c.eventually("the Service is created", func() bool { return c.tryKubectl(via, "apply -f "+c.path("web.yml")).code == 0 })
	c.awaitWebService(via)
}

func (c *cluster) awaitWebService(via *lab.Host) {
	c.Helper()
	c.eventually("the Service has two ready pods", func() bool {
		return c.tryKubectl(via, "get deployment web -o jsonpath={.status.readyReplicas}").stdout == "2"
	})
}

// caller asks some addresses in turn, all the time. A round in which none answers, with patience either, is an outage.
type caller struct {
	rounds, outages int
	longestPause    time.Duration
}

func (l *caller) run(ctx context.Context, addresses []string, ask func(ctx context.Context, address string) bool) {
	within := func(timeout time.Duration) func(string) bool {
		return func(address string) bool {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
			defer cancel()
			return ask(ctx, address)
		}
	}
	for last := time.Now(); ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
		// Each gets its turn to be asked first.
		addresses = append(addresses[1:], addresses[0])
		if l.rounds++; !slices.ContainsFunc(addresses, within(time.Second)) && !slices.ContainsFunc(addresses, within(10*time.Second)) {
			l.outages++
			continue
		}
		l.longestPause, last = max(l.longestPause, time.Since(last)), time.Now()
	}
}

var kubeconfigData = regexp.MustCompile(`client-(?:certificate|key)-data: (\S+)`)

func (c *cluster) adminClient(h *lab.Host) *http.Client {
	var pem []byte
	for _, match := range kubeconfigData.FindAllStringSubmatch(c.on(h, "cat /etc/kubernetes/admin.conf"), -1) {
		data, err := base64.StdEncoding.DecodeString(match[1])
		c.check(err)
		pem = append(pem, data...)
	}
	pair, err := tls.X509KeyPair(pem, pem)
	c.check(err)
	return &http.Client{Transport: &http.Transport{
		DialContext: c.lab.DialContext, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{pair}},
	}}
}

func answersWith(ctx context.Context, client *http.Client, status int, method, url, body string) bool {
	request, _ := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == status
}

// underClients runs an operation while one client writes Secrets through the API servers, and another calls the web Service
// through a node that stays. Neither may meet an outage, and every Secret that was acknowledged must be there afterwards.
func (c *cluster) underClients(what string, servers []*lab.Host, stays *lab.Host, operation func()) {
	c.Helper()
	c.awaitWebService(stays)
	client, prefix := c.adminClient(stays), fmt.Sprint("w", time.Now().Unix(), "-")
	ctx, stop := context.WithCancel(c.Context())
	var both sync.WaitGroup
	defer both.Wait()
	defer stop()
	var api, service caller
	var addresses, acknowledged []string
	for _, h := range servers {
		addresses = append(addresses, h.IP)
	}
	both.Go(func() {
		n := 0
		api.run(ctx, addresses, func(ctx context.Context, address string) bool {
			n++
			name := fmt.Sprint(prefix, n)
			url := "https://" + address + ":6443/api/v1/namespaces/default/secrets"
			created := answersWith(ctx, client, http.StatusCreated, http.MethodPost, url,
				`{"metadata": {"name": "`+name+`"}, "stringData": {"word": "swordfish"}}`)
			if created {
				acknowledged = append(acknowledged, "secret/"+name)
			}
			return created
		})
	})
	both.Go(func() {
		// kube-proxy picks a pod at random, and one may be on a node that has died.
		service.run(ctx, slices.Repeat([]string{stays.IP}, 10), func(ctx context.Context, address string) bool {
			return answersWith(ctx, client, http.StatusOK, http.MethodGet, "http://"+address+":30080/", "")
		})
	})
	began := time.Now()
	operation()
	stop()
	both.Wait()
	c.Logf("%s took %s: %d writes, longest pause %s; %d calls of the Service, longest pause %s", what, time.Since(began).Round(time.Second),
		len(acknowledged), api.longestPause.Round(10*time.Millisecond), service.rounds, service.longestPause.Round(10*time.Millisecond))
	c.equal("outages of the API and of the Service", []int{api.outages, service.outages}, []int{0, 0})
	c.equal("any writes", len(acknowledged) > 0, true)
	stored := strings.Fields(c.kubectl(stays, "get secrets -o name"))
	c.equal("lost writes", slices.DeleteFunc(acknowledged, func(name string) bool { return slices.Contains(stored, name) }), []string{})
}
