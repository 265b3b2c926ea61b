//go:build e2e

package e2e

import (
	"fmt"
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
	awaitAPIServer      = "until curl -fsk https://127.0.0.1:6443/readyz; do sleep 0.1; done\n"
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

	report("etcd", median(9,
		func(int) { c.sideBySide(l.servers, "systemctl stop etcd; rm -r /var/lib/etcd/member") },
		func() { c.sideBySide(l.servers, "systemctl start etcd") }))

	l.pullImages(olderKubernetes)
	report("init", timed(l.initByHand))
	report("join", timed(l.joinByHand))
	l.hasNodes(l.stays, l.hosts...)

	report("flag", timed(func() {
		for _, h := range l.servers {
			c.on(h, `sed -i 's/^    - kube-apiserver$/&\n    - --event-ttl=2h/' /etc/kubernetes/manifests/kube-apiserver.yaml
until pgrep -a -x kube-apiserver | grep event-ttl; do sleep 0.1; done
`+awaitAPIServer)
		}
	}))

	c.sideBySide(l.hosts, fmt.Sprintf("for p in kubeadm kubelet; do curl -fsS -o /root/$p %s/release/v%s/bin/linux/amd64/$p; done\n"+
		"chmod +x /root/kube*; mv /root/kubeadm $(command -v kubeadm)", lab.MirrorURL, lab.DefaultKubernetes))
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
	l.sideBySide(l.servers[1:], join+" --control-plane --certificate-key "+floorCertificateKey+"\n"+awaitAPIServer)
	joins.Wait()
}

func (l life) upgradeByHand() {
	const newKubelet = "\nmv /root/kubelet $(command -v kubelet); systemctl restart kubelet\n"
	l.on(l.servers[0], plainKubeadm+"upgrade apply --force --skip-phases=preflight,addon v"+lab.DefaultKubernetes)
	for _, h := range l.servers[1:] {
		l.on(h, plainKubeadm+"upgrade node --skip-phases=preflight,addon")
	}
	for _, h := range l.servers {
		l.on(h, newKubelet+awaitAPIServer)
	}
	l.on(l.worker, plainKubeadm+"upgrade node --skip-phases=preflight"+newKubelet)
}
