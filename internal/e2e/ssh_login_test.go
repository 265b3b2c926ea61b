//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
	"github.com/etcdspray/etcdspray/internal/lab/labtest"
	"github.com/etcdspray/etcdspray/internal/remote"
)

// TestSSH proves the SSH layer against OpenSSH and sudo. All cases share one lab.
func TestSSH(t *testing.T) {
	labtest.Inside(t, lab.Options{Hosts: lab.Hosts(3, lab.Bare), EtcdOnly: true}, func(l *lab.Lab) {
		for _, test := range []struct {
			name string
			run  func(sshProject)
		}{
			{"keys", sshKeys},
			{"certificates", sshCertificates},
			{"passwords", sshPasswords},
			{"host keys", sshHostKeys},
			{"config", sshConfig},
			{"sudo", sshSudo},
			{"su", sshSu},
			{"files", sshFiles},
			{"hardened", sshHardened},
			{"cancel", sshCancel},
			{"bastion", sshBastion},
			{"proxies", sshProxies},
			{"dead host", sshDeadHost},
		} {
			t.Run(test.name, func(t *testing.T) { test.run(sshNewProject(t, l)) })
		}
	})
}

func sshKeys(p sshProject) {
	host := p.lab.Hosts[0]
	p.works(p.load(sshNode(host, "ansible_user=root")), "root")
	p.works(p.load("node ansible_ssh_host="+host.IPv6, "-u", "deploy"), "deploy root")
	p.works(p.load("node ansible_connection=local"), strings.TrimSpace(p.local("echo ${SUDO_USER:-}")+" root"))
	p.fails(p.load(sshNode(host, "ansible_user=stranger")), "node: login as stranger@", "refused")

	p.addUser(host, "keys", "")
	p.local("ssh-keygen -qt rsa -b 2048 -N phrase -f rsa")
	p.local("ssh-keygen -qt ecdsa -m PEM -N phrase -f pem")
	p.local("ssh-keygen -qt ed25519 -N '' -f held")
	p.on(host, "echo "+remote.Quote(p.local("cat *.pub; rm pem.pub"))+" >/home/keys/.ssh/authorized_keys")
	hosts := sshNode(host, "ansible_user=keys ansible_become=false")
	for _, key := range []string{"rsa", "pem"} {
		r := p.load(hosts, "--private-key", key)
		p.fails(r, "needs a passphrase")
		r.dialer.Ask = func(context.Context, string, bool) (string, error) { return "phrase", nil }
		p.works(r, "keys")
	}

	socket := p.TempDir() + "/agent"
	agent := exec.CommandContext(p.Context(), "ssh-agent", "-D", "-a", socket)
	ready, err := agent.StdoutPipe()
	p.check(err)
	p.check(agent.Start())
	p.Cleanup(func() { _ = agent.Wait() })
	_, err = ready.Read(make([]byte, 1))
	p.check(err)
	p.Setenv("SSH_AUTH_SOCK", socket)
	p.local("ssh-add held")
	p.works(p.load(hosts), "keys")
	listed, err := p.dial(p.load(hosts, "--ssh-extra-args=-A")).Run(p.Context(), remote.Command{Script: "ssh-add -l"})
	p.check(err)
	p.want(strings.TrimSpace(string(listed)), p.local("ssh-add -l"))
}

func sshCertificates(p sshProject) {
	host := p.lab.Hosts[0]
	p.write("host.pub", p.on(host, "cat /etc/ssh/ssh_host_ecdsa_key.pub"))
	p.local("ssh-keygen -qt ed25519 -N '' -f ca; ssh-keygen -qt ed25519 -N '' -f user; " +
		"ssh-keygen -qs ca -I user -n deploy user.pub; ssh-keygen -qs ca -I host -h -n " + host.IP + " host.pub")
	p.on(host, "echo "+remote.Quote(p.read("ca.pub"))+" >/etc/ssh/ca.pub")
	p.on(host, "echo "+remote.Quote(p.read("host-cert.pub"))+" >/etc/ssh/cert.pub")
	p.sshd(host, 2201, "TrustedUserCAKeys /etc/ssh/ca.pub", "HostCertificate /etc/ssh/cert.pub")
	p.write(".ssh/known_hosts", "@cert-authority * "+p.read("ca.pub"))
	p.works(p.load(sshNode(host, "ansible_port=2201 ansible_user=deploy ansible_private_key_file=user")), "deploy root")
}

func sshPasswords(p sshProject) {
	host := p.lab.Hosts[0]
	p.addUser(host, "pwuser", "pwuser ALL=(ALL) ALL")
	p.sshd(host, 2202, "AuthenticationMethods password")
	p.sshd(host, 2203, "AuthenticationMethods keyboard-interactive")
	p.sshd(host, 2204, "AuthenticationMethods publickey,password")
	for port := 2202; port <= 2204; port++ {
		variables := fmt.Sprint("ansible_ssh_user=pwuser ansible_ssh_pass={{secret}} ansible_sudo_pass={{secret}} ansible_ssh_port=", port)
		p.works(p.load(sshNode(host, variables)), "pwuser root")
	}
	p.fails(p.load(sshNode(host, "ansible_user=pwuser ansible_port=2202")), "the server accepts password", "-k")
	p.fails(p.load(sshNode(host, "ansible_user=pwuser ansible_port=2203 ansible_password=wrong")), "tried a password")
}

func sshHostKeys(p sshProject) {
	host := p.lab.Hosts[0]
	hosts := sshNode(host, "ansible_user=root")
	p.write(".ssh/known_hosts", "")
	_, advice, _ := strings.Cut(p.fails(p.load(hosts), "is not known"), "run: ")
	command, _, _ := strings.Cut(advice, " (or")
	p.local(command + "; ssh-keygen -Hf .ssh/known_hosts")
	p.works(p.load(hosts), "root")

	p.write(".ssh/known_hosts", "")
	p.works(p.load(hosts, "--ssh-extra-args", "-o StrictHostKeyChecking=accept-new -o HashKnownHosts=yes"), "root")
	p.local("ssh-keygen -f .ssh/known_hosts -F " + host.IP)

	p.write(".ssh/known_hosts", host.IP+" "+p.on(p.lab.Hosts[1], "cat /etc/ssh/ssh_host_ed25519_key.pub")+"\n")
	_, command, _ = strings.Cut(p.fails(p.load(hosts), "has changed"), "run: ")
	p.local(command)
	p.fails(p.load(hosts), "is not known")

	p.write("ansible.cfg", p.read("ansible.cfg")+"host_key_checking = False\n")
	p.works(p.load(hosts), "root")
}

func sshConfig(p sshProject) {
	p.local("mv .ssh/id_ed25519 moved")
	p.write(".ssh/config", "Include hosts/*\nMatch exec true final\n  User deploy\n")
	p.write(".ssh/hosts/lab", "Host node\n  HostName "+p.lab.Hosts[0].IP+"\n  IdentityFile ~/moved\n")
	p.works(p.load("node"), "deploy root")
	p.works(p.load("node ansible_user=root"), "root")
	p.works(p.load(`node ansible_ssh_common_args="-F .ssh/hosts/lab"`), "root")
}

func sshSudo(p sshProject) {
	host := p.lab.Hosts[0]
	p.addUser(host, "asked", "asked ALL=(ALL) ALL\nDefaults:asked lecture=always")
	p.addUser(host, "ttyonly", "ttyonly ALL=(ALL) NOPASSWD: ALL\nDefaults:ttyonly requiretty")
	p.addUser(host, "narrow", "narrow ALL=(ALL) NOPASSWD: /bin/true\nDefaults:narrow !authenticate")
	p.addUser(host, "plain", "")
	for variables, who := range map[string]string{
		"ansible_user=asked ansible_become_password={{secret}}":                         "asked root",
		"ansible_user=asked ansible_become_password={{secret}} ansible_become_flags=-i": "asked root",
		"ansible_user=deploy ansible_become_password={{secret}}":                        "deploy root",
		"ansible_user=deploy ansible_become_user=plain":                                 "deploy plain",
		"ansible_user=plain ansible_become=false":                                       "plain",
	} {
		p.works(p.load(sshNode(host, variables)), who)
	}
	for variables, cause := range map[string]string{
		"ansible_user=asked": "a password is needed",
		"ansible_user=asked ansible_become_password=wrong":  "the password is wrong",
		"ansible_user=ttyonly":                              "requiretty",
		"ansible_user=narrow":                               "not allowed to execute '/bin/sh' as root",
		"ansible_user=plain ansible_become_pass={{secret}}": "not in the sudoers file",
		"ansible_user=deploy ansible_become_method=doas":    "not installed",
	} {
		p.failsWith(p.load(sshNode(host, variables)), remote.ErrBecome, cause)
	}

	conn := p.dial(p.load(sshNode(host, "ansible_user=asked ansible_become_password={{secret}}")))
	seen, err := conn.Run(p.Context(), remote.Command{Script: "ps axeww; journalctl"})
	p.check(err)
	if !strings.Contains(string(seen), "sudo") || strings.Contains(string(seen), "s3 cr") {
		p.Error("the process list and the journal must show sudo and no password")
	}
}

func sshSu(p sshProject) {
	host := p.lab.Hosts[0]
	p.on(host, "echo root:"+remote.Quote(sshPassword)+" | chpasswd -c SHA512")
	const su = "ansible_user=deploy ansible_become_method=su "
	p.works(p.load(sshNode(host, su+"ansible_become_exe='sudo su -'")), "root")
	p.works(p.load(sshNode(host, su+"ansible_su_pass={{secret}}")), "root")
	p.fails(p.load(sshNode(host, su+"ansible_su_pass=wrong")), "the password is wrong")
	p.fails(p.load(sshNode(host, su)), "a password is needed")
}
