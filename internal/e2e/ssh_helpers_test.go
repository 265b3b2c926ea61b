//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/etcdspray/etcdspray/internal/lab"
	"github.com/etcdspray/etcdspray/internal/lab/labtest"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/settings"
	"github.com/etcdspray/etcdspray/inventory"
)

// sshPassword is the password of every user that has one. It needs quoting everywhere.
const sshPassword = `s3 cr'e"t$x`

// sshProject is a user's folder, which is also their home, with the lab's key and known hosts.
type sshProject struct {
	*testing.T
	lab  *lab.Lab
	home string
}

func sshNewProject(t *testing.T, l *lab.Lab) sshProject {
	p := sshProject{t, l, t.TempDir()}
	t.Setenv("HOME", p.home)
	t.Chdir(p.home)
	p.write(".ssh/id_ed25519", p.read(l.KeyFile()))
	p.write(".ssh/known_hosts", p.read(l.KnownHostsFile()))
	p.write("ansible.cfg", "[defaults]\ninventory = hosts.ini\n")
	p.write("group_vars/all.yml", fmt.Sprintf("secret: %q\n", sshPassword))
	return p
}

func (p sshProject) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p sshProject) want(got, want string) {
	p.Helper()
	if got != want {
		p.Errorf("got %q, want %q", got, want)
	}
}

func (p sshProject) wantError(err error, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), sshPassword) {
			p.Fatalf("got error %v, want one with %q and no password", err, part)
		}
	}
	p.Log(err)
}

func (p sshProject) read(path string) string {
	p.Helper()
	data, err := os.ReadFile(path)
	p.check(err)
	return string(data)
}

func (p sshProject) write(path, content string) {
	p.Helper()
	p.check(os.MkdirAll(filepath.Dir(path), 0o700))
	p.check(os.WriteFile(path, []byte(content), 0o600))
}

// local runs a script in the project's folder.
func (p sshProject) local(script string) string {
	p.Helper()
	output, err := exec.CommandContext(p.Context(), "sh", "-ec", script).CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v: %s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// on runs a script as root on a host, without SSH.
func (p sshProject) on(host *lab.Host, script string) string {
	p.Helper()
	return labtest.Run(p.T, host, script)
}

// addUser makes a user who has the password, accepts the lab's key, and has these lines in sudoers.
func (p sshProject) addUser(host *lab.Host, name, sudoers string) {
	p.Helper()
	p.on(host, fmt.Sprintf(`useradd -m -s /bin/bash %[1]s; echo %[1]s:%[2]s | chpasswd -c SHA512
mkdir /home/%[1]s/.ssh; echo %[4]s >/home/%[1]s/.ssh/authorized_keys; chown -R %[1]s /home/%[1]s
echo %[3]s >/etc/sudoers.d/%[1]s`,
		name, remote.Quote(sshPassword), remote.Quote(sudoers), remote.Quote(p.local("ssh-keygen -yf "+p.lab.KeyFile()))))
}

// sshd starts one more sshd on the host. It has no SFTP unless the lines say so.
func (p sshProject) sshd(host *lab.Host, port int, lines ...string) {
	p.Helper()
	config := fmt.Sprintf("Port %d\nUsePAM yes\nPidFile none\n%s", port, strings.Join(lines, "\n"))
	p.on(host, fmt.Sprintf(`echo %s >/etc/ssh/port%d; mkdir -p /run/sshd
systemd-run -q -u sshd%[2]d -p Type=notify /usr/sbin/sshd -D -f /etc/ssh/port%[2]d`, remote.Quote(config), port))
	key := p.on(host, "cat /etc/ssh/ssh_host_ed25519_key.pub")
	p.write(".ssh/known_hosts", fmt.Sprintf("%s[%s]:%d,[%s]:%[3]d %[5]s\n", p.read(".ssh/known_hosts"), host.IP, port, host.IPv6, key))
}

// sshRun is what one command of the product would have.
type sshRun struct {
	*settings.Settings
	dialer *remote.Dialer
	target func(host string) remote.Target
}

func (p sshProject) load(hosts string, args ...string) sshRun {
	p.Helper()
	p.write("hosts.ini", hosts)
	flags := pflag.NewFlagSet("etcdspray", pflag.ContinueOnError)
	settings.AddFlags(flags)
	p.check(flags.Parse(args))
	s, err := settings.Load(flags)
	p.check(err)
	s.Ask = nil
	inv, err := inventory.Load(s.InventoryOptions())
	p.check(err)
	dialer := s.Dialer()
	vars := inv.Resolver(inventory.Layers{})
	p.Cleanup(func() { dialer.Close() })
	return sshRun{s, dialer, func(host string) remote.Target {
		target, err := s.Target(inv, vars, host)
		p.check(err)
		return target
	}}
}

// try logs in to the host "node" and says who logged in, who runs scripts, and what their stdin was.
func (p sshProject) try(r sshRun) (string, error) {
	conn, err := r.dialer.Dial(p.Context(), r.target("node"))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	const script = `echo "${SUDO_USER:-} $(id -un) $(cat)"`
	output, err := conn.Run(p.Context(), remote.Command{Script: script, Stdin: strings.NewReader("input")})
	return strings.TrimSpace(string(output)), err
}

func (p sshProject) works(r sshRun, who string) {
	p.Helper()
	got, err := p.try(r)
	p.check(err)
	p.want(got, who+" input")
}

// fails returns the text of the error.
func (p sshProject) fails(r sshRun, parts ...string) string {
	p.Helper()
	_, err := p.try(r)
	p.wantError(err, parts...)
	return err.Error()
}

func (p sshProject) failsWith(r sshRun, kind error, part string) {
	p.Helper()
	_, err := p.try(r)
	p.wantError(err, part)
	if !errors.Is(err, kind) {
		p.Errorf("%v is not %q", err, kind)
	}
}

func (p sshProject) dial(r sshRun) *remote.Conn {
	p.Helper()
	conn, err := r.dialer.Dial(p.Context(), r.target("node"))
	p.check(err)
	return conn
}

// sshNode is an inventory with one host.
func sshNode(host *lab.Host, variables string) string {
	return "node ansible_host=" + host.IP + " " + variables + "\n"
}
