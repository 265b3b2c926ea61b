//go:build e2e

package lab_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/lab"
	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
	"github.com/etcdspray/etcdspray/internal/lab/labtest"
)

func etcdOnly(hosts ...lab.Flavour) lab.Options { return lab.Options{Hosts: hosts, EtcdOnly: true} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func output(t *testing.T, l *lab.Lab, name string, args ...string) string {
	t.Helper()
	out, err := sys.Output(l.Command(t.Context(), name, args...))
	must(t, err)
	return out
}

func answers(t *testing.T, l *lab.Lab, host *lab.Host) bool {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	conn, err := l.DialContext(ctx, "tcp", host.IP+":22")
	return err == nil && conn.Close() == nil
}

func TestHosts(t *testing.T) {
	l := labtest.Start(t, etcdOnly(lab.Bare, lab.Docker))
	bare, docker := l.Hosts[0], l.Hosts[1]
	ctx := t.Context()

	t.Run("logins", func(t *testing.T) {
		equal(t, "root", output(t, l, "ssh", "root@"+docker.IP, "hostname"), "n2")
		equal(t, "sudo over IPv6", output(t, l, "ssh", lab.User+"@"+bare.IPv6, "sudo -n id -u"), "0")
	})
	t.Run("bare", func(t *testing.T) {
		equal(t, "programs", labtest.Run(t, bare, "command -v python3 containerd docker kubelet || true"), "")
	})
	t.Run("no way out", func(t *testing.T) {
		equal(t, "routes", output(t, l, "sh", "-c", "ip route | cut -d' ' -f1; ip -6 route show default"), "10.77.0.0/24")
	})
	t.Run("registry", func(t *testing.T) {
		run := "docker run --rm --net=host " + lab.RegistryAddress + "/coreos/etcd:v" + lab.DefaultEtcd + " etcd --version | sed -n 1p"
		l.Registry.SetAccess(lab.ControllerOnly)
		equal(t, "unreachable", labtest.Run(t, docker, run), "")
		l.Registry.SetAccess(lab.Everyone)
		l.Registry.Reset()
		equal(t, "version", labtest.Run(t, docker, run), "etcd Version: "+lab.DefaultEtcd)
		equal(t, "blobs pulled", l.Registry.Count(docker.IP, "/blobs/"), 3)
	})
	t.Run("cable", func(t *testing.T) {
		must(t, docker.Disconnect(ctx))
		equal(t, "answers unplugged", answers(t, l, docker), false)
		equal(t, "runs unplugged", labtest.Run(t, docker, "hostname"), "n2")
		must(t, docker.Connect(ctx))
		equal(t, "login", output(t, l, "ssh", "root@"+docker.IPv6, "hostname"), "n2")
	})
	t.Run("power", func(t *testing.T) {
		labtest.Run(t, bare, "touch /root/kept /run/lost")
		must(t, bare.Kill(ctx))
		equal(t, "answers when off", answers(t, l, bare), false)
		_, err := os.Stat(filepath.Join(bare.Root, "root/kept"))
		must(t, err)

		const list = "ls /root/kept /run/lost || true"
		must(t, bare.Boot(ctx))
		equal(t, "after boot", output(t, l, "ssh", "root@n1", list), "/root/kept")
		must(t, bare.Wipe(ctx))
		equal(t, "after wipe", output(t, l, "ssh", "root@n1", list), "")
	})
}

func TestExt4LosesUnsyncedWrites(t *testing.T) {
	h := labtest.Start(t, etcdOnly(lab.Ext4, lab.Ext4)).Hosts[0]
	for _, round := range []string{"first", "second"} {
		labtest.Run(t, h, "cd /root; echo "+round+" >synced; sync synced .; echo "+round+" >unsynced")
		must(t, h.Kill(t.Context()))
		must(t, h.Boot(t.Context()))
		equal(t, "what is left", labtest.Run(t, h, "cat /root/*synced"), round)
	}
	equal(t, "a file of 5 GiB", labtest.Run(t, h, "fallocate -l 5G /big 2>&1 | grep -c 'No space'"), "1")
}

func TestFullExt4IsWritableAfterLossOfPower(t *testing.T) {
	h := labtest.Start(t, etcdOnly(lab.Ext4, lab.Ext4)).Hosts[0]
	for _, round := range []string{"first", "second"} {
		// Writes into space that was set aside, as etcd's log is, take blocks that ext4 keeps for itself.
		labtest.Run(t, h, `fallocate -l 5G /filler || :
for at in $(seq 0 256 200000); do echo | dd of=/filler bs=4k seek=$at conv=notrunc status=none; done; sync -f /`)
		must(t, h.Kill(t.Context()))
		must(t, h.Boot(t.Context()))
		equal(t, "a file of 1 MiB", labtest.Run(t, h, "fallocate -l 1M /filler2 2>&1 | grep -c 'No space'"), "1")
		equal(t, "a write with room", labtest.Run(t, h, "rm -f /filler*; sync -f /; echo "+round+" >/root/file; cat /root/file"), round)
	}
}

func TestNamedLabsRunSideBySide(t *testing.T) {
	var labs []*lab.Lab
	for _, name := range []lab.Name{"testa", "testb"} {
		options := etcdOnly(lab.Bare)
		options.Name = name
		labs = append(labs, labtest.Start(t, options))
		labtest.Run(t, labs[len(labs)-1].Hosts[0], "echo "+name.String()+" >/root/name")
	}
	equal(t, "the first lab's host", output(t, labs[0], "ssh", "root@n1", "cat name"), "testa")
	must(t, labs[0].Close())
	equal(t, "the second lab's host", output(t, labs[1], "ssh", "root@n1", "cat name"), "testb")
}

func TestInside(t *testing.T) {
	labtest.Inside(t, etcdOnly(lab.Bare), func(l *lab.Lab) {
		conn, err := net.Dial("tcp", l.Hosts[0].IP+":22")
		must(t, err)
		conn.Close()
		equal(t, "HOME", os.Getenv("HOME"), l.Home)

		archive := fmt.Sprintf("/etcd-io/etcd/releases/download/v%[1]s/etcd-v%[1]s-linux-%s.tar.gz", lab.DefaultEtcd, runtime.GOARCH)
		want, err := l.EtcdChecksum(lab.DefaultEtcd)
		must(t, err)
		equal(t, "checksum", fmt.Sprintf("sha256:%x", sha256.Sum256(get(t, lab.MirrorURL+archive))), want)
		equal(t, "downloads", l.Mirror.Count(lab.ControllerIP, archive), 1)
		get(t, "https://"+lab.RegistryAddress+"/v2/")
	})
}

func get(t *testing.T, url string) []byte {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	equal(t, url, response.StatusCode, http.StatusOK)
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return body
}

func TestSecondLabWaitsAndCleansUpAfterACrash(t *testing.T) {
	const victimVariable = "LAB_TEST_VICTIM"
	if os.Getenv(victimVariable) != "" {
		l := labtest.Start(t, etcdOnly(lab.Bare, lab.Bare))
		fmt.Println(labtest.Run(t, l.Hosts[1], "readlink /proc/1/ns/pid"))
		_, _ = io.Copy(io.Discard, os.Stdin) // until killed, or until the parent is gone
		return
	}
	victim := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), victimVariable+"=1")
	victim.Stderr = os.Stderr
	_, err := victim.StdinPipe()
	must(t, err)
	stdout, err := victim.StdoutPipe()
	must(t, err)
	must(t, victim.Start())
	line, err := bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	pidNamespace := strings.TrimSpace(line)
	for kind, found := range traces(t, pidNamespace) {
		if len(found) == 0 {
			t.Fatalf("a running lab has no %s; it said %q", kind, line)
		}
	}

	waited := false
	options := etcdOnly()
	options.Logf = func(format string, args ...any) {
		waited = strings.Contains(fmt.Sprintf(format, args...), fmt.Sprintf("(pid %d)", victim.Process.Pid))
		must(t, victim.Process.Kill())
	}
	// This lab has no hosts. It holds the lock, so that no third one spoils the search.
	labtest.Start(t, options)
	equal(t, "named the holder", waited, true)
	equal(t, "victim's end", fmt.Sprint(victim.Wait()), "signal: killed")
	for kind, found := range traces(t, pidNamespace) {
		equal(t, kind+" left", strings.Join(found, " "), "")
	}
}

// traces finds what lab hosts have on this machine, without asking the lab's records.
func traces(t *testing.T, pidNamespace string) map[string][]string {
	found := map[string][]string{"mounts": nil, "cgroups": nil, "processes": nil}
	mounts, err := os.ReadFile("/proc/self/mounts")
	must(t, err)
	for line := range strings.Lines(string(mounts)) {
		if point := strings.Fields(line)[1]; strings.Contains(point, "/current-lab/") {
			found["mounts"] = append(found["mounts"], point)
		}
	}
	found["namespaces"], _ = filepath.Glob("/run/netns/etcdspray-lab-n*")
	must(t, filepath.WalkDir("/sys/fs/cgroup", func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasPrefix(filepath.Base(path), "etcdspray-lab-n") {
			found["cgroups"] = append(found["cgroups"], path)
		}
		return nil
	}))
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		namespace, _ := os.Readlink(process + "/ns/pid")
		// A zombie has no command line.
		if command, _ := os.ReadFile(process + "/cmdline"); namespace == pidNamespace && len(command) > 0 {
			found["processes"] = append(found["processes"], process)
		}
	}
	return found
}
