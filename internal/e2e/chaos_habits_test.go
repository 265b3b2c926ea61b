//go:build e2e

package e2e

import (
	"os"
	"slices"

	"github.com/etcdspray/etcdspray/internal/lab"
)

// habit is something that its owner has done to a host before etcd came, and that every job must keep.
type habit struct {
	name, setUp string
	// isKept is a command that succeeds as long as the habit holds.
	isKept string
	// needsTypeHost holds for one that does not outlast a change of type.
	needsTypeHost bool
}

const (
	dropInDir      = "/etc/systemd/system/etcd.service.d"
	unlessNoMember = "! systemctl is-active -q etcd || "
)

func habits() []habit {
	return []habit{{
		name: "mount",
		setUp: "mkdir -p /srv/disk/lost+found /var/lib/etcd\n" +
			"echo '/srv/disk /var/lib/etcd none bind 0 0' >>/etc/fstab; mount /var/lib/etcd",
		isKept: "test /srv/disk -ef /var/lib/etcd",
	}, {
		name: "user",
		setUp: "useradd --system etcduser; mkdir -p " + dropInDir + "\n" +
			`printf '[Service]\nUser=etcduser\n' >` + dropInDir + "/user.conf",
		isKept:        unlessNoMember + `{ pgrep -u etcduser -x etcd && ! find /var/lib/etcd/member ! -user etcduser | grep .; }`,
		needsTypeHost: true,
	}, {
		name:   "drop-in",
		setUp:  "mkdir -p " + dropInDir + `; printf '[Service]\nLimitNOFILE=12345\nEnvironment=GOGC=90\n' >` + dropInDir + "/tuning.conf",
		isKept: unlessNoMember + "grep 'open files *12345 ' /proc/$(systemctl show --value -p MainPID etcd)/limits",
	}, {
		name:   "proxy",
		setUp:  `printf '%s=http://127.0.0.1:9\n' http_proxy https_proxy HTTP_PROXY HTTPS_PROXY >>/etc/environment`,
		isKept: "grep HTTPS_PROXY /etc/environment && ! grep -i -a https_proxy /proc/$(pgrep -o -x etcd || echo 1)/environ",
	}, {
		name:   "umask",
		setUp:  "echo 'Defaults umask=0077, umask_override' >/etc/sudoers.d/umask",
		isKept: "! find /usr/local/bin -type f -name etcdctl ! -perm -005 | grep .",
	}}
}

// drawHabits gives each host each habit by the toss of a coin. All hosts want a password for sudo.
func (t *trial) drawHabits() {
	t.vars["ansible_become_password"] = chaosSecret
	for _, h := range t.hosts {
		t.check(os.WriteFile(h.Root+"/root/password", []byte(lab.User+":"+chaosSecret), 0o600))
		t.on(h, "chpasswd -c SHA256 </root/password; echo '"+lab.User+" ALL=(ALL) PASSWD: ALL' >/etc/sudoers.d/zz")
		// The system's trust store is rebuilt for every new CA, which would take most of the trials' time.
		t.on(h, "rm /etc/ca-certificates.conf")
		t.habits[h] = slices.DeleteFunc(habits(), func(x habit) bool { return t.random.IntN(2) == 0 || x.needsTypeHost && t.changesType })
		for _, x := range t.habits[h] {
			t.Logf("%s has the habit %s", h.Name, x.name)
			t.on(h, x.setUp)
		}
	}
}

func (t *trial) keepsHabits() {
	for h, habits := range t.habits {
		for _, x := range habits {
			if _, err := h.Run(t.Context(), x.isKept); err != nil {
				t.Fatalf("the habit %s was not kept: %v", x.name, err)
			}
		}
	}
}
