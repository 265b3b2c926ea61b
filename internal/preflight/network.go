package preflight

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

const (
	dialTimeout = 4 * time.Second
	// quickDialTimeout is longer, since a busy host must not make apply stop.
	quickDialTimeout = 15 * time.Second
	dialsAtOnce      = 64
)

// CheckNetwork makes every connection that the cluster will. Where nothing listens yet, it does so itself meanwhile.
func CheckNetwork(ctx context.Context, cluster *spec.Cluster, hosts []*Host) Findings {
	all := connections(cluster, hosts)
	listeners, found := startListeners(ctx, all)
	defer listeners.stop()
	return append(found, tryAll(all, func(c connection) Findings {
		if c.isUDP {
			return c.tryUDP(ctx, listeners[c.on])
		}
		mustAccept := c.on != nil && (c.on.Listens(c.port) || listeners[c.on].has(c.target))
		return c.tryTCP(ctx, dialTimeout, mustAccept)
	})...)
}

// CheckNetworkQuickly dials only to and from new hosts, and opens no port. It takes a refused connection for an open way.
func CheckNetworkQuickly(ctx context.Context, cluster *spec.Cluster, hosts []*Host) Findings {
	all := slices.DeleteFunc(connections(cluster, hosts), func(c connection) bool {
		return c.isUDP || c.on == nil || !c.isNew && !c.from.IsNew()
	})
	return tryAll(all, func(c connection) Findings {
		c.member = nil
		return c.tryTCP(ctx, quickDialTimeout, false)
	})
}

func tryAll(all []connection, try func(connection) Findings) Findings {
	found := make([]Findings, len(all))
	tasks.Each(dialsAtOnce, all, func(i int, c connection) { found[i] = try(c) })
	return slices.Concat(found...)
}

func (c connection) tryTCP(ctx context.Context, timeout time.Duration, mustAccept bool) Findings {
	dialing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := c.from.Conn.DialContext(dialing, "tcp", spec.HostPort(c.address, c.port))
	switch isRefused := errors.Is(err, syscall.ECONNREFUSED); {
	case err == nil:
		defer conn.Close()
		return c.checkRoundTrip(ctx)
	case isRefused && !mustAccept:
		return nil
	case isRefused:
		return c.blocked("the connection is rejected")
	case dialing.Err() != nil:
		return c.blocked("there is no answer")
	}
	return c.blocked(lastClause.FindString(err.Error()))
}

var lastClause = regexp.MustCompile(`[^: ][^:]*$`)

// tryUDP cannot tell anything of a port that the running pod network holds.
func (c connection) tryUDP(ctx context.Context, l *listener) Findings {
	if !l.has(c.target) {
		return nil
	}
	line := fmt.Sprintf("<%s %d>", c.from.Name, c.port)
	if _, err := c.from.Ask(ctx, script.SendUDP(line, c.address, c.port)); err != nil {
		return Findings{{"unchecked", Warning, []string{c.from.Name}, "UDP cannot be tried from here", "install bash"}}
	}
	if !l.await(ctx, line) {
		return c.blocked("nothing arrives")
	}
	return nil
}

func (c connection) blocked(cause string) Findings {
	f := Finding{ID: "port-blocked", Severity: Error, Hosts: []string{c.from.Name}}
	if c.on == nil {
		f.Severity = Warning
		f.Message = fmt.Sprintf("%s cannot be reached at %s: %s", c.purpose, spec.HostPort(c.address, c.port), cause)
		f.Fix = "set the load balancer up, unless it comes up with the API servers"
		return Findings{f}
	}
	f.Message = fmt.Sprintf("%s cannot be reached at %s, port %s, for %s: %s", c.on.Name, c.address, c.portName(), c.purpose, cause)
	f.Fix = "open that port in the firewalls on the way, or correct the address of " + c.on.Name
	if c.on.hasFirewalld() {
		f.Fix = fmt.Sprintf("on %s, run `firewall-cmd --permanent --add-port=%d/%s` and `firewall-cmd --reload`",
			c.on.Name, c.port, c.portName()[:3])
	}
	return Findings{f}
}

var minRTT = regexp.MustCompile(`minrtt:([0-9.]+)`)

// checkRoundTrip asks the kernel about a peer's connection while it is open, so the controller's own distance does not count.
func (c connection) checkRoundTrip(ctx context.Context) Findings {
	if c.member == nil {
		return nil
	}
	sockets, _ := c.from.Ask(ctx, script.Command("ss", "-Htin", "dst", spec.HostPort(c.address, c.port)))
	return c.judgeRoundTrip(sockets)
}

func (c connection) judgeRoundTrip(sockets string) Findings {
	var times []float64
	for _, match := range minRTT.FindAllStringSubmatch(sockets, -1) {
		ms, _ := strconv.ParseFloat(match[1], 64)
		times = append(times, ms)
	}
	f := Finding{ID: "slow-link", Severity: Warning, Hosts: []string{c.from.Name}}
	if times == nil {
		f.ID, f.Message, f.Fix = "unchecked", "the round-trip time to the other members cannot be read", "install ss, of iproute2"
		return Findings{f}
	}
	rtt := slices.Min(times)
	setting := func(name string, byDefault float64) float64 {
		if ms, err := strconv.ParseFloat(c.member.Settings[name], 64); err == nil {
			return ms
		}
		return byDefault
	}
	heartbeat, election := setting("heartbeat-interval", 100), setting("election-timeout", 1000)
	if rtt*10 > election {
		f.Severity = Error
	} else if rtt <= heartbeat {
		return nil
	}
	f.Message = fmt.Sprintf("a round trip to %s takes %.0f ms, against a heartbeat of %.0f ms and an election timeout of %.0f ms",
		c.on.Name, rtt, heartbeat, election)
	f.Fix = "set etcd_heartbeat_interval to about that time, and etcd_election_timeout to at least ten times it"
	return Findings{f}
}
