//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const (
	mainPort   = 2379
	eventsPort = 2383
)

func urls(port int, hosts ...*lab.Host) []string {
	var all []string
	for _, h := range hosts {
		all = append(all, fmt.Sprintf("https://%s:%d", h.IP, port))
	}
	slices.Sort(all)
	return all
}

// adminFiles finds a CA, a certificate and a key on the first of the hosts that has them.
func adminFiles(hosts []*lab.Host) (ca, cert, key string) {
	for _, h := range hosts {
		etcd := h.Root + "/etc/ssl/etcd/ssl/"
		layouts := [][3]string{{etcd + "ca.pem", etcd + "admin-" + h.Name + ".pem", etcd + "admin-" + h.Name + "-key.pem"}}
		for _, dir := range []string{"ssl", "pki"} {
			dir = h.Root + "/etc/kubernetes/" + dir + "/etcd/"
			layouts = append(layouts, [3]string{dir + "ca.crt", dir + "healthcheck-client.crt", dir + "healthcheck-client.key"})
		}
		for _, files := range layouts {
			if _, err := os.Stat(files[2]); err == nil {
				return files[0], files[1], files[2]
			}
		}
	}
	return "", "", ""
}

func (c *cluster) tryEtcdctl(port int, via []*lab.Host, args ...string) result {
	ca, cert, key := adminFiles(via)
	endpoints := strings.Join(urls(port, via...), ",")
	flags := []string{"--endpoints", endpoints, "--cacert", ca, "--cert", cert, "--key", key, "--dial-timeout", "5s"}
	return c.capture(c.lab.Command(c.Context(), c.lab.Tool("etcdctl"), append(flags, args...)...))
}

// etcdctl runs the real one from the controller, with full verification of the servers.
func (c *cluster) etcdctl(port int, via []*lab.Host, args ...string) string {
	c.Helper()
	r := c.tryEtcdctl(port, via, args...)
	if r.code != 0 {
		c.Fatalf("etcdctl %v: %s", args, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

type member struct {
	ID                   uint64
	Name                 string
	PeerURLs, ClientURLs []string
	IsLearner            bool
}

type memberList struct {
	Header struct {
		ClusterID uint64 `json:"cluster_id"`
	}
	Members []member
}

func (c *cluster) members(port int, via ...*lab.Host) memberList {
	c.Helper()
	return decode[memberList](c, c.etcdctl(port, via, "member", "list", "-w", "json"))
}

func (c *cluster) ports() []int {
	if c.vars["etcd_events_cluster_enabled"] == "true" {
		return []int{mainPort, eventsPort}
	}
	return []int{mainPort}
}

type endpointStatus struct {
	Status struct {
		Header struct {
			MemberID uint64 `json:"member_id"`
			Revision int64
		}
		Version string
		Leader  uint64
	}
}

func (c *cluster) statuses(port int, hosts ...*lab.Host) []endpointStatus {
	c.Helper()
	return decode[[]endpointStatus](c, c.etcdctl(port, hosts, "endpoint", "status", "-w", "json"))
}

// hasVoters checks that each cluster is exactly these hosts, all of them voters, and that their hashes agree.
func (c *cluster) hasVoters(hosts ...*lab.Host) {
	c.Helper()
	for _, port := range c.ports() {
		var listed, answering []uint64
		for _, m := range c.members(port, hosts...).Members {
			listed = append(listed, m.ID)
			if m.IsLearner {
				c.Fatalf("%s is a learner", m.Name)
			}
		}
		statuses := c.statuses(port, hosts...)
		for _, s := range statuses {
			answering = append(answering, s.Status.Header.MemberID)
		}
		c.equal("members", slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(answering)))
		c.eventually("the members' hashes agree", func() bool { return c.hashesAgree(port, hosts) })
	}
}

func (c *cluster) hashesAgree(port int, hosts []*lab.Host) bool {
	revision := c.statuses(port, hosts[0])[0].Status.Header.Revision
	r := c.tryEtcdctl(port, hosts, "endpoint", "hashkv", "--rev", fmt.Sprint(revision), "-w", "json")
	if r.code != 0 {
		// Right after a restore the newest revision is also compacted, and only "the latest" can be asked for.
		r = c.tryEtcdctl(port, hosts, "endpoint", "hashkv", "-w", "json")
	}
	if r.code != 0 {
		return false
	}
	hashes := decode[[]struct{ HashKV struct{ Hash uint32 } }](c, r.stdout)
	return len(hashes) == len(hosts) && len(slices.Compact(hashes)) == 1
}

// isCleared checks that a former member's host has no process, no definition, no data and no keys in their old places.
func (c *cluster) isCleared(h *lab.Host, dataDir string) {
	c.Helper()
	left := c.on(h, "pgrep -a -x etcd || ls -d /etc/etcd*.env /etc/ssl/etcd/ssl "+dataDir+"*/member 2>/dev/null | grep -v aside || :")
	c.equal("what is left on "+h.Name, left, "")
}

// runs checks a part of the command line or the environment of every etcd process on the hosts.
func (c *cluster) runs(flag, value string, hosts ...*lab.Host) {
	c.Helper()
	variable := "ETCD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	for _, h := range hosts {
		found := c.on(h, fmt.Sprintf(`for p in $(pgrep -x etcd); do cat /proc/$p/cmdline /proc/$p/environ | tr '\0' '\n'; done |
grep -c -x -F -e '--%s=%s' -e '%s=%[2]s' || :`, flag, value, variable))
		c.equal("processes with "+flag+"="+value+" on "+h.Name, found, fmt.Sprint(len(c.ports())))
	}
}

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

func (w *writer) halt() {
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
		w.halt()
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
