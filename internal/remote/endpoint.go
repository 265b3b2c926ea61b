package remote

import (
	"cmp"
	"context"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	defaultAliveInterval = 5 * time.Second
	defaultAliveCount    = 5
	// maxAttempts caps ConnectionAttempts. Kubespray asks for 100, which would
	// make every command wait for minutes on a member that is down.
	maxAttempts = 3
)

// endpoint is a Target with the SSH configuration applied: all that one login needs.
type endpoint struct {
	host, user string
	port       int
	isJump     bool

	via          *endpoint
	proxyCommand string
	gate         string // logins with the same gate count against the same sshd's MaxStartups
	network      string
	bindAddress  string

	timeout, aliveInterval time.Duration
	attempts, aliveCount   int
	batch                  bool // never prompt

	algorithms   ssh.Config
	trust        trust
	credentials  credentials
	forwardAgent string   // the socket
	omitted      []string // options in files that were passed over
}

func (e *endpoint) address() string { return net.JoinHostPort(e.host, strconv.Itoa(e.port)) }

func (e *endpoint) String() string { return e.user + "@" + e.address() }

// resolver turns the options for one host into an endpoint.
type resolver struct {
	options
	dialer *Dialer
	alias  string    // the name that ssh would have been given
	depth  int       // how many hosts are reached through this one
	target *resolver // the host behind this one, if a ProxyJump led here
}

func (d *Dialer) resolve(ctx context.Context, t Target, depth int) (*endpoint, error) {
	before, err := parseArgs(t.Args)
	if err != nil {
		return nil, err
	}
	after, err := parseArgs(t.ExtraArgs)
	if err != nil {
		return nil, err
	}
	r := &resolver{dialer: d, alias: strings.Trim(cmp.Or(t.Host, t.Name), "[]"), depth: depth}
	r.list = slices.Concat(before, t.options(), after)
	e, err := r.endpoint(ctx, t.Jump)
	if err != nil {
		return nil, err
	}
	e.credentials.password, e.credentials.key, e.credentials.passphrase = t.Password, t.Key, t.KeyPassphrase
	return e, nil
}

func (t Target) options() []option {
	var list []option
	add := func(set bool, name, value string) {
		if set {
			list = append(list, newOption(name, value))
		}
	}
	add(t.SkipHostKeyCheck, "StrictHostKeyChecking", "no")
	add(t.Port != 0, "Port", strconv.Itoa(t.Port))
	add(t.User != "", "User", t.User)
	add(t.KeyFile != "", "IdentityFile", t.KeyFile)
	add(t.Timeout != 0, "ConnectTimeout", t.Timeout.String())
	return list
}

func (r *resolver) endpoint(ctx context.Context, jump *Target) (*endpoint, error) {
	if err := r.applyConfig(ctx); err != nil {
		return nil, err
	}
	families := map[string]string{"any": "tcp", "inet": "tcp4", "inet6": "tcp6"}
	e := &endpoint{
		host:          r.hostName(),
		user:          r.user(),
		port:          r.number("port", 22, math.MaxUint16),
		isJump:        r.depth > 0,
		network:       families[r.choice("addressfamily", "any", "inet", "inet6")],
		bindAddress:   r.text("bindaddress", ""),
		timeout:       r.duration("connecttimeout", DefaultTimeout),
		aliveInterval: r.duration("serveraliveinterval", defaultAliveInterval),
		aliveCount:    max(1, r.number("serveralivecountmax", defaultAliveCount, math.MaxInt32)),
		attempts:      min(maxAttempts, r.number("connectionattempts", 1, math.MaxInt32)),
		batch:         r.enabled("batchmode"),
		algorithms:    r.transportAlgorithms(),
		credentials:   r.credentials(),
	}
	e.gate, e.trust = e.address(), r.trust(e)
	if o, ok := r.first("forwardagent"); ok && !o.isOff() {
		e.forwardAgent = r.agentSocket(o)
	}
	for _, o := range r.list {
		if o.support() == omitted {
			e.omitted = append(e.omitted, o.String())
		}
	}
	if r.target != nil {
		r.inherit(e)
	}
	if err := r.route(ctx, e, jump); err != nil {
		return nil, err
	}
	return e, r.err()
}

func (r *resolver) hostName() string {
	name := strings.NewReplacer("%%", "%", "%h", r.alias).Replace(r.text("hostname", "%h"))
	if strings.Contains(name, ":") { // an IPv6 zone keeps its case
		return name
	}
	return strings.ToLower(name)
}

func (r *resolver) user() string { return r.text("user", r.dialer.self.name) }

func (r *resolver) credentials() credentials {
	c := credentials{
		keyFiles:       r.allPaths("identityfile"),
		certificates:   r.allPaths("certificatefile"),
		identitiesOnly: r.enabled("identitiesonly"),
		agent:          os.Getenv("SSH_AUTH_SOCK"),
		methods:        r.methods(),
	}
	if _, named := r.first("identityfile"); !named {
		for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
			c.defaultKeyFiles = append(c.defaultKeyFiles, filepath.Join(r.dialer.self.home, ".ssh", name))
		}
	}
	if o, ok := r.first("identityagent"); ok {
		c.agent = r.agentSocket(o)
	}
	return c
}

func (r *resolver) methods() []string {
	off := map[string]bool{
		methodKey:         r.choice("pubkeyauthentication", "yes", "no", "unbound", "host-bound") == "no",
		methodPassword:    r.disabled("passwordauthentication"),
		methodInteractive: r.disabled("kbdinteractiveauthentication"),
	}
	const all = methodKey + "," + methodPassword + "," + methodInteractive
	methods := slices.DeleteFunc(strings.Split(r.text("preferredauthentications", all), ","), func(name string) bool {
		disabled, known := off[name]
		return disabled || !known
	})
	if o, ok := r.first("preferredauthentications"); ok && len(methods) == 0 {
		r.fail(o, "this leaves no way to log in that the built-in SSH client supports; use one of %s", all)
	}
	return methods
}

// agentSocket reads the value of IdentityAgent or ForwardAgent.
func (r *resolver) agentSocket(o option) string {
	switch value := o.value(); {
	case o.isOff():
		return ""
	case value == "SSH_AUTH_SOCK", strings.EqualFold(value, "yes"), strings.EqualFold(value, "true"):
		return os.Getenv("SSH_AUTH_SOCK")
	case strings.HasPrefix(value, "$"):
		return os.ExpandEnv(value)
	default:
		return r.expandPath(o, value)
	}
}

func (r *resolver) trust(e *endpoint) trust {
	userDir := filepath.Join(r.dialer.self.home, ".ssh")
	t := trust{
		policy:      r.policy(),
		address:     e.address(),
		userFiles:   r.knownHostsFiles("userknownhostsfile", filepath.Join(userDir, "known_hosts")),
		globalFiles: r.knownHostsFiles("globalknownhostsfile", filepath.Join(r.dialer.systemDir, "ssh_known_hosts")),
		hash:        r.enabled("hashknownhosts"),
		algorithms:  r.hostKeyAlgorithms(),
	}
	if alias := r.text("hostkeyalias", ""); alias != "" {
		t.address = net.JoinHostPort(strings.ToLower(alias), "22")
	}
	if r.enabled("nohostauthenticationforlocalhost") && (e.host == "localhost" || net.ParseIP(e.host).IsLoopback()) {
		t.policy, t.userFiles, t.globalFiles = policyOff, nil, nil
	}
	return t
}

func (r *resolver) policy() hostKeyPolicy {
	return hostKeyPolicy(r.choice("stricthostkeychecking", "ask", "yes", "accept-new", "no"))
}

func (r *resolver) knownHostsFiles(key, fallback string) []string {
	if o, ok := r.first(key); ok {
		return r.paths(o)
	}
	return []string{fallback, fallback + "2"}
}

// allPaths reads a keyword whose values add up instead of the first one winning.
func (r *resolver) allPaths(key string) []string {
	var paths []string
	for _, o := range r.list {
		if o.key == key {
			paths = append(paths, r.paths(o)...)
		}
	}
	return unique(paths)
}

func (r *resolver) paths(o option) []string {
	var paths []string
	for _, word := range o.words {
		if !strings.EqualFold(word, "none") {
			paths = append(paths, r.expandPath(o, word))
		}
	}
	return paths
}

// unique keeps the first of each value, in order.
func unique(values []string) []string {
	var kept []string
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
