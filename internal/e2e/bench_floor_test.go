//go:build e2e

package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const (
	floorToken          = "abcdef.0123456789abcdef"
	floorCertificateKey = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	plainKubeadm        = "kubeadm --ignore-preflight-errors=all "
)

// BenchmarkFloor times etcd, kubeadm and the kubelet by themselves at BenchmarkCluster's jobs.
// Programs and images are in place before the clock starts, and there is no pod network, DNS, drain or snapshot.
func BenchmarkFloor(b *testing.B) {
	options := lab.Options{Hosts: lab.Hosts(4, lab.Kubernetes), Kubernetes: lifeLab().Kubernetes}
	c := benchClusterIn(b, options)
	l := life{c, c.hosts[:3], c.hosts[1], c.hosts[3]}
	c.setEtcd(l.servers...)
	c.quietly("apply")
	b.ReportMetric(0, "ns/op")
	report := func(job string, took time.Duration) { b.ReportMetric(took.Seconds(), "s/"+job) }

	// Without its check for missing data, and as a founder, a member starts as it would by hand.
	c.sideBySide(l.servers, "rm "+dropInDir+"/etcdspray.conf; systemctl daemon-reload; sed -i /CLUSTER_STATE/d /etc/etcd.env")
	report("etcd", median(9,
		func(int) { c.sideBySide(l.servers, "systemctl stop etcd; rm -r /var/lib/etcd/member") },
		func() { c.sideBySide(l.servers, "systemctl start etcd") }))
	c.hasVoters(l.servers...)

	report("images", timed(func() { l.pullImages(olderKubernetes) }))
	report("init", timed(l.initByHand))
	report("join", timed(l.joinByHand))
	l.hasNodes(l.stays, l.hosts...)

	report("flag", timed(func() {
		for _, h := range l.servers {
			c.on(h, `sed -i 's/^    - kube-apiserver$/&\n    - --event-ttl=2h/' /etc/kubernetes/manifests/kube-apiserver.yaml
until pgrep -a -x kube-apiserver | grep event-ttl; do sleep 0.1; done`)
			l.awaitAPIServer(h)
		}
	}))

	l.stagePrograms("kubeadm", "kubelet")
	c.sideBySide(l.hosts, "mv /root/kubeadm $(command -v kubeadm)")
	l.pullImages(lab.DefaultKubernetes)
	report("upgrade", timed(l.upgradeByHand))
	for _, h := range l.servers {
		c.contains(c.kubectl(h, "get --raw /version"), lab.DefaultKubernetes)
	}
}

func (c *cluster) sideBySide(hosts []*lab.Host, script string) {
	var running sync.WaitGroup
	for _, h := range hosts {
		running.Go(func() { c.on(h, script) })
	}
	running.Wait()
}

func (l life) pullImages(version string) {
	l.sideBySide(l.servers, fmt.Sprintf("for p in apiserver controller-manager scheduler; do crictl pull %s/kube-$p:v%s; done",
		lab.RegistryAddress, version))
}

// download asks the lab's network, and trusts any server on it.
func (c *cluster) download(url string) (body []byte, ok bool) {
	transport := &http.Transport{DialContext: c.lab.DialContext, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	defer transport.CloseIdleConnections()
	request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, url, nil)
	c.check(err)
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return nil, false
	}
	defer answer.Body.Close()
	body, err = io.ReadAll(answer.Body)
	return body, err == nil && answer.StatusCode == http.StatusOK
}

func (l life) awaitAPIServer(hosts ...*lab.Host) {
	for _, h := range hosts {
		l.eventually("the API server is ready", func() bool {
			_, ready := l.download("https://" + h.IP + ":6443/readyz")
			return ready
		})
	}
}

func (l life) stagePrograms(programs ...string) {
	for _, program := range programs {
		content, ok := l.download(fmt.Sprintf("%s/release/v%s/bin/linux/amd64/%s", lab.MirrorURL, lab.DefaultKubernetes, program))
		l.equal("the mirror has "+program, ok, true)
		for _, h := range l.hosts {
			l.check(os.WriteFile(h.Root+"/root/"+program, content, 0o755))
		}
	}
}

func (l life) initByHand() {
	first := l.servers[0]
	var endpoints []string
	for _, h := range l.servers {
		endpoints = append(endpoints, `"https://`+h.IP+`:2379"`)
	}
	l.put(first, "/root/kubeadm.yaml", kubeadmInLab(olderKubernetes, fmt.Sprintf(`controlPlaneEndpoint: %s:6443
etcd:
  external:
    endpoints: [%s]
    caFile: /etc/ssl/etcd/ssl/ca.pem
    certFile: /etc/ssl/etcd/ssl/member-%s.pem
    keyFile: /etc/ssl/etcd/ssl/member-%[3]s-key.pem`, first.IP, strings.Join(endpoints, ", "), first.Name))+`
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: `+floorToken+`}]
certificateKey: `+floorCertificateKey)
	l.on(first, plainKubeadm+"init --config /root/kubeadm.yaml --upload-certs --skip-phases=addon")
}

func (l life) joinByHand() {
	join := plainKubeadm + "join " + l.servers[0].IP + ":6443 --token " + floorToken + " --discovery-token-unsafe-skip-ca-verification"
	var joins sync.WaitGroup
	joins.Go(func() { l.on(l.worker, join) })
	l.sideBySide(l.servers[1:], join+" --control-plane --certificate-key "+floorCertificateKey)
	joins.Wait()
	l.awaitAPIServer(l.servers...)
}

func (l life) upgradeByHand() {
	const newKubelet = "\nmv /root/kubelet $(command -v kubelet); systemctl restart kubelet\n"
	l.on(l.servers[0], plainKubeadm+"upgrade apply --force --skip-phases=preflight,addon v"+lab.DefaultKubernetes)
	for _, h := range l.servers[1:] {
		l.on(h, plainKubeadm+"upgrade node --skip-phases=preflight,addon")
	}
	for _, h := range l.servers {
		l.on(h, newKubelet)
		l.awaitAPIServer(h)
	}
	l.on(l.worker, plainKubeadm+"upgrade node --skip-phases=preflight"+newKubelet)
}
