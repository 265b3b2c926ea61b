//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"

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

func (c *cluster) ca(h *lab.Host) string {
	ca, _, _ := adminFiles([]*lab.Host{h})
	return c.on(h, "cat "+strings.TrimPrefix(ca, h.Root))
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

func (c *cluster) value(port int, key string, via ...*lab.Host) string {
	c.Helper()
	return c.etcdctl(port, via, "get", key, "--print-value-only")
}

func (c *cluster) revision(h *lab.Host) int64 {
	return c.statuses(mainPort, h)[0].Status.Header.Revision
}

func (c *cluster) peerURLs(port int) string {
	var all []string
	for _, m := range c.members(port, c.hosts...).Members {
		all = append(all, m.PeerURLs...)
	}
	return strings.Join(all, " ")
}
