package lab

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Controller is the place from which the hosts are managed: a network namespace
// that reaches them and nothing else, and a home folder.
type Controller struct {
	// Home is the HOME of its commands.
	Home string

	network namespace
}

// Attach returns the controller of the lab that another process is running.
func Attach(name Name) (*Controller, error) {
	r, err := readRecords(name.recordsPath())
	if err != nil {
		return nil, fmt.Errorf("the lab is not running: %w", err)
	}
	return &Controller{Home: r.Home, network: name.controller()}, nil
}

// KeyFile is the private key that root and [User] accept on every host.
func (c *Controller) KeyFile() string { return filepath.Join(c.Home, ".ssh/id_ed25519") }

// KnownHostsFile lists every host by name and by both addresses.
func (c *Controller) KnownHostsFile() string { return filepath.Join(c.Home, ".ssh/known_hosts") }

// CAFile is the certificate that signed the registry's.
func (c *Controller) CAFile() string { return filepath.Join(c.Home, "certs/ca.crt") }

// Tool returns the path of etcd, etcdctl, etcdutl, kubectl or kubeadm, from the
// lab's first releases, or of an ssh, scp or sftp that uses the lab's keys.
func (c *Controller) Tool(name string) string { return filepath.Join(c.Home, "bin", name) }

// Command prepares a program to run in the controller's network with [Controller.Env].
// The process is the program itself, so signals reach it.
func (c *Controller) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	enter := []string{"--net=" + c.network.path(), "--", name}
	cmd := exec.CommandContext(ctx, "nsenter", append(enter, args...)...)
	cmd.Env = c.Env()
	return cmd
}

// Env is this process's environment with the controller's home, tools and CA,
// and without this machine's proxies, SSH agent, AWS settings and settings folders.
func (c *Controller) Env() []string {
	own := []string{
		"HOME=" + c.Home,
		"PATH=" + c.Tool("") + ":" + os.Getenv("PATH"),
		"SSL_CERT_FILE=" + c.CAFile(),
		"SSL_CERT_DIR=" + filepath.Dir(c.CAFile()),
	}
	dropped := []string{"HOME", "PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "SSH_AUTH_SOCK", "DOCKER_CONFIG"}
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return slices.Contains(dropped, name) || strings.HasPrefix(name, "XDG_") || strings.HasPrefix(name, "AWS_") ||
			strings.HasSuffix(name, "_PROXY") || strings.HasSuffix(name, "_CA_BUNDLE")
	})
	return append(inherited, own...)
}

// DialContext dials an IP address and port from the controller's network.
func (c *Controller) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	// Resolving a name would use other threads, which are in this machine's network.
	if _, err := netip.ParseAddrPort(address); err != nil {
		return nil, fmt.Errorf("dial %s: the lab has no DNS, so use an IP address and a port", address)
	}
	return inside(c.network, func() (net.Conn, error) { return new(net.Dialer).DialContext(ctx, network, address) })
}

// Listen listens in the controller's network, for a test's own proxy or load balancer.
func (c *Controller) Listen(address string) (net.Listener, error) {
	return inside(c.network, func() (net.Listener, error) { return net.Listen("tcp", address) })
}

// populateHome fills the controller's home.
func (l *Lab) populateHome(keys *keys) error {
	// OpenSSH ignores HOME, so its programs get wrappers. Their settings are
	// not in .ssh/config, where they would also steer the program under test.
	sshConfig := filepath.Join(l.Home, ".ssh/openssh_config")
	var knownHosts, aliases strings.Builder
	for _, h := range l.Hosts {
		fmt.Fprintf(&knownHosts, "%s,%s,%s %s", h.Name, h.IP, h.IPv6, h.hostKeys[0].public)
		fmt.Fprintf(&aliases, "Host %s\n  HostName %s\n", h.Name, h.IP)
	}
	files := map[string]file{
		l.KeyFile():          {keys.login.private, 0o600},
		l.KeyFile() + ".pub": {keys.login.public, 0o644},
		l.KnownHostsFile():   {knownHosts.String(), 0o644},
		l.CAFile():           {keys.caPEM, 0o644},
		sshConfig: {fmt.Sprintf("IdentityFile %s\nUserKnownHostsFile %s\nStrictHostKeyChecking yes\nUpdateHostKeys no\n%s",
			l.KeyFile(), l.KnownHostsFile(), &aliases), 0o644},
	}
	for _, name := range []string{"ssh", "scp", "sftp"} {
		program, err := exec.LookPath(name)
		if err != nil {
			return err
		}
		files[l.Tool(name)] = file{fmt.Sprintf("#!/bin/sh\nexec '%s' -F %s \"$@\"\n", program, sshConfig), 0o755}
	}
	vars, err := l.VarsFor("", "")
	if err != nil {
		return err
	}
	l.vars = vars

	if err := os.MkdirAll(l.Home, 0o700); err != nil {
		return err
	}
	if err := writeFiles("/", files); err != nil {
		return err
	}
	return l.linkTools()
}

// linkTools takes each program from the first release that has it.
func (l *Lab) linkTools() error {
	for _, release := range slices.Concat(l.parts.etcd, l.parts.kubernetes) {
		programs, err := os.ReadDir(release.Programs())
		if err != nil {
			return err
		}
		for _, program := range programs {
			err := os.Symlink(filepath.Join(release.Programs(), program.Name()), l.Tool(program.Name()))
			if err != nil && !os.IsExist(err) {
				return err
			}
		}
	}
	return nil
}
