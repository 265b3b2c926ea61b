package etcd

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// dataDirQuery asks what a data directory holds, and about the disk under it. The log may have a disk of its own.
func dataDirQuery(dir string) host.Query {
	wal := walDir(dir)
	return host.Query{
		Exist: []string{dir, path.Dir(wal), wal},
		Probes: map[string]string{
			"free space in " + dir: host.Sh(`[ -d %s ] || exit 0
disks=$(df -Pk %s %[1]s) || exit
echo "$disks" | { read -r _; while read -r _ _ _ free _; do echo "$free"; done; } | sort -n | head -n 1`, wal, dir),
			"entries of " + dir: host.Sh("[ ! -d %[1]s ] || ls %[1]s/", dir),
		},
		Scripts: map[string]string{
			"last write in " + dir: host.Sh("[ -d %[1]s ] && stat -c %%Y %[1]s/*.wal | sort -n | tail -n 1", wal),
			"missing mounts of " + dir: host.Sh(`wal=$(readlink -m %s)
while read -r device mount _ options _; do
  case $device,$options in '#'* | *noauto*) continue ;; esac
  case $mount in /?*) ;; *) continue ;; esac
  case $wal/ in "${mount%%/}"/*) mountpoint -q "$mount" || echo "$mount" ;; esac
done </etc/fstab`, wal),
		},
	}
}

// missingMount is a file system in /etc/fstab that should hold the data, and is not mounted. It is "" if the member has its data.
func (s *site) missingMount(dir string) string {
	if s.host.Exists(walDir(dir)) {
		return ""
	}
	mount, _, _ := strings.Cut(s.host.Outputs["missing mounts of "+dir], "\n")
	return mount
}

// checkMounts keeps a disk that is not mounted from being taken for lost data, or for room to write in.
func (c *cluster) checkMounts(wanted *spec.Etcd, except string) error {
	for _, m := range wanted.Members {
		s := c.site(m.Host.Name)
		if mount := s.missingMount(m.DataDir); mount != "" && s.host.Usable() && s.host.Name != except {
			return fmt.Errorf("%s: %s is in /etc/fstab and is not mounted, so the data in %s may only be hidden; "+
				"mount it, or take it out of /etc/fstab if the disk is gone", s.host.Name, mount, m.DataDir)
		}
	}
	return nil
}

// checkUnused refuses to make a data directory of one that holds something else.
func (s *site) checkUnused(dir string) error {
	if s.host.Exists(walDir(dir)) || s.defined != nil && dir == s.dataDir {
		return nil
	}
	others := slices.DeleteFunc(strings.Split(s.host.Outputs["entries of "+dir], "\n"), func(name string) bool {
		return slices.Contains([]string{"", "member", "lost+found", "restore"}, name) ||
			strings.HasPrefix(name, "aside-") || strings.HasPrefix(name, "member.")
	})
	if len(others) == 0 {
		return nil
	}
	return fmt.Errorf("%s: %s holds other things than etcd's data, such as %s; give %s a directory of its own",
		s.host.Name, dir, others[0], s.service.Name)
}

// dataDirScript makes a member's data directory. One that someone has given an owner, or that has had data, keeps its owner and mode.
func (s *site) dataDirScript(m *spec.Member) string {
	script := host.Sh("mkdir -p %s\n", m.DataDir)
	if s.host.Exists(walDir(m.DataDir)) {
		return script
	}
	script += host.Sh("chmod 700 %s\n", m.DataDir)
	have, exists := s.host.Modes[m.DataDir]
	switch user := s.user(m); {
	case user != "" && have.Owner != user:
		script += host.Sh("chown %s %s\n", user, m.DataDir)
	case m.Host.Type == spec.TypeKubeadm && (!exists || have.Owner == "root"):
		script += userScript(m.Host.Owner) + host.Sh("chown %s: %s\n", m.Host.Owner, m.DataDir)
	}
	return script
}

// ownerScript gives restored data, at the shell word dir, the owner and the mode of the data that it replaces.
func (s *site) ownerScript(m *spec.Member, dir string) string {
	if old, had := s.host.Modes[path.Dir(walDir(s.dataDir))]; had {
		return host.Sh("chown -R %s ", old.Owner+":"+old.Group) + dir + fmt.Sprintf("; chmod %04o %s\n", uint32(old.Perm), dir)
	}
	if user := s.user(m); user != "" {
		return host.Sh("chown -R %s ", user) + dir + "\n"
	}
	return ""
}

// user is whom the member runs as, or "" for root.
func (s *site) user(m *spec.Member) string {
	if user := s.runtime(m.Host.Type).user(); user != "root" && user != "0" {
		return user
	}
	return ""
}

func userScript(name string) string {
	return host.Sh("id %[1]s >/dev/null 2>&1 || useradd --system --no-create-home --shell /sbin/nologin %[1]s\n", name)
}

// databaseGrowth is the progress of whatever writes a whole database: a snapshot from the leader, or a defragmentation.
func (s *site) databaseGrowth(dataDir string) func(context.Context) string {
	return s.growth(path.Join(dataDir, "member", "snap"))
}

func (s *site) growth(dir string) func(context.Context) string {
	return func(ctx context.Context) string {
		if !s.host.Reachable() {
			return ""
		}
		// A host that does not tell makes no progress that we know of.
		size, _ := s.host.Ask(ctx, host.Sh("du -sk %s", dir))
		return size
	}
}
