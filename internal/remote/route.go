package remote

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
)

const maxJumps = 8

// route decides what lies between this machine and e: nothing, a command, or jump hosts.
func (r *resolver) route(ctx context.Context, e *endpoint, jump *Target) (err error) {
	o, proxied := r.first("proxyjump", "proxycommand")
	switch {
	case jump != nil && (!proxied || o.origin != ""):
		if e.via, err = r.dialer.resolve(ctx, *jump, r.depth+1); err != nil {
			return fmt.Errorf("jump host %s: %w", jump.Name, err)
		}
	case !proxied || strings.EqualFold(o.text, "none"):
	case o.key == "proxycommand":
		e.proxyCommand = r.expandCommand(o, proxyCommandText(o))
		if strings.Contains(o.text, "ssh ") { // one more login at the same jump host for every target
			e.gate = o.text
		}
	default:
		e.via, err = r.lastHop(ctx, o)
	}
	return err
}

// proxyCommandText accepts quotes around the whole command, which many inventories have.
func proxyCommandText(o option) string {
	if len(o.words) == 1 && strings.Contains(o.value(), " ") {
		return o.value()
	}
	return o.text
}

// lastHop resolves the jump host next to this host. The hops before it become its own ProxyJump.
func (r *resolver) lastHop(ctx context.Context, o option) (*endpoint, error) {
	if r.depth == maxJumps {
		return nil, o.errorf("there are more than %d jump hosts in a row; "+
			"if this option applies to the jump host too, give that host ProxyJump none", maxJumps)
	}
	hops := strings.Split(r.expandTokens(o, o.value()), ",")
	hop := &resolver{dialer: r.dialer, depth: r.depth + 1, target: r}
	if !hop.parseHop(hops[len(hops)-1]) {
		return nil, o.errorf("%q is not a list of [user@]host[:port]", o.value())
	}
	if len(hops) > 1 {
		hop.list = append(hop.list, newOption("ProxyJump", strings.Join(hops[:len(hops)-1], ",")))
	}
	for _, inherited := range r.list {
		if inherited.key == keyConfigFile {
			hop.list = append(hop.list, inherited)
		}
	}
	return hop.endpoint(ctx, nil)
}

func (r *resolver) parseHop(hop string) bool {
	hop = strings.TrimPrefix(hop, "ssh://")
	if at := strings.LastIndex(hop, "@"); at >= 0 {
		r.list, hop = append(r.list, newOption("User", hop[:at])), hop[at+1:]
	}
	if host, port, err := net.SplitHostPort(hop); err == nil {
		r.list, hop = append(r.list, newOption("Port", port)), host
	}
	r.alias = strings.Trim(hop, "[]")
	return r.alias != ""
}

// inherit lends a jump host what the arguments gave the host behind it: keys, known hosts, leave
// to accept a new host key, and deadlines. ssh lends nothing, so these only add to the jump
// host's own configuration, and help where ssh would have failed or asked.
func (r *resolver) inherit(e *endpoint) {
	given := *r.target
	for given.target != nil {
		given = *given.target
	}
	given.options = options{list: slices.DeleteFunc(slices.Clone(given.list), func(o option) bool { return o.origin != "" })}

	e.credentials.keyFiles = unique(append(e.credentials.keyFiles, given.allPaths("identityfile")...))
	if o, ok := given.first("userknownhostsfile"); ok {
		e.trust.userFiles = unique(append(given.paths(o), e.trust.userFiles...))
	}
	if _, own := r.first("stricthostkeychecking"); !own && slices.Contains([]hostKeyPolicy{policyOff, policyAcceptNew}, given.policy()) {
		e.trust.policy = policyAcceptNew
	}
	e.timeout = r.duration("connecttimeout", given.duration("connecttimeout", e.timeout))
	e.batch = e.batch || given.enabled("batchmode")
}
