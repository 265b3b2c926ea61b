package host

import (
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// awkward is a file name that a shell would make much of.
const awkward = `it's a "$(name)" * %s`

func shell(text string) script.Script { return script.Command("sh", "-c", text) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// localHost is this machine, with a directory that holds the files.
func localHost(t *testing.T, files map[string]string) (h *Host, in func(string) string) {
	t.Helper()
	dialer, dir := remote.NewDialer(), t.TempDir()
	t.Cleanup(func() { _ = dialer.Close() })
	conn, err := dialer.Dial(t.Context(), remote.Target{Name: "here", Local: true})
	check(t, err)
	in = func(name string) string { return filepath.Join(dir, name) }
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(in(name)), 0o700))
		check(t, os.WriteFile(in(name), []byte(content), 0o700))
	}
	return &Host{Name: "here", Conn: SSH{conn}}, in
}

func TestQuery(t *testing.T) {
	const binary = "\x00\xff\r\nno end of line"
	h, in := localHost(t, map[string]string{
		awkward: binary, "empty": "", "a dir/file": "1\n\n", "a dir/deeper/file": "2",
		"script": "#!/bin/sh\necho ran\n", "program": "\x7fELF",
	})
	h.Paths.Bin = in("")
	found, err := h.Query(t.Context(), Query{
		Files: []string{in(awkward), in("empty"), in("missing")}, Dirs: []string{in("a dir"), in("no dir")},
		Scripted: []string{in("script"), in("program"), in("missing")}, Exist: []string{in("program"), in("missing")},
	}, Query{Scripts: Scripts{
		"from bin": script.Command("script"), "fails": shell("echo half; echo noise >&2; exit 3"), "reads": shell("cat"),
	}})
	check(t, err)
	expect(t, found.Modes[in(awkward)].Perm, 0o700)
	expect(t, len(found.Modes), 7)
	found.Modes = nil
	expect(t, found, Snapshot{
		PublicKeys: map[string]string{},
		Files: map[string][]byte{
			in(awkward): []byte(binary), in("empty"): {}, in("a dir/file"): []byte("1\n\n"), in("script"): []byte("#!/bin/sh\necho ran\n"),
		},
		Present: map[string]bool{in("a dir"): true, in("program"): true},
		Outputs: map[string]string{"from bin": "ran", "fails": "half", "reads": ""},
	})
	expect(t, []bool{found.Exists(in("empty")), found.Exists(in("missing")), h.Exists(in("empty"))}, []bool{true, false, false})
}

func TestLookAddsToTheSnapshot(t *testing.T) {
	h, in := localHost(t, map[string]string{"a": "1", "b": "2"})
	check(t, h.Look(t.Context(), Query{Files: []string{in("a")}}))
	check(t, h.Look(t.Context(), Query{Files: []string{in("b")}}))
	expect(t, slices.Sorted(maps.Keys(h.Files)), []string{in("a"), in("b")})
}

func TestPortQueryFindsAListener(t *testing.T) {
	h, _ := localHost(t, nil)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	check(t, h.Look(t.Context(), PortQuery()))
	expect(t, h.Listens(listener.Addr().(*net.TCPAddr).Port), true)
}

func TestProcessQueryFindsAProcess(t *testing.T) {
	h, in := localHost(t, nil)
	program := "p" + strconv.Itoa(os.Getpid())
	check(t, os.Symlink("/bin/sh", in(program)))
	cmd := exec.Command(in(program), "-c", "echo; read -r line", awkward)
	cmd.Env = []string{"ETCD_NAME=a b"}
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	defer func() { _, _ = stdin.Close(), cmd.Wait() }()
	_, err = stdout.Read(make([]byte, 1))
	check(t, err)

	found, err := h.CurrentProcesses(t.Context(), program)
	check(t, err)
	expect(t, found, []Process{{strconv.Itoa(cmd.Process.Pid), cmd.Args[1:], cmd.Env}})
}

func TestMoveAsideAndTouch(t *testing.T) {
	h, in := localHost(t, map[string]string{awkward + "/data": "kept", "other": "stays"})
	_, err := h.Ask(t.Context(), script.Join(script.Functions(),
		script.MoveAside("12:00", in(awkward), in("missing")), script.Touch(in("new/"+awkward))))
	check(t, err)
	found, err := h.Query(t.Context(),
		Query{Dirs: []string{in(awkward), in(awkward + ".aside-12:00"), in("new")}, Files: []string{in("other")}})
	check(t, err)
	expect(t, found.Files,
		map[string][]byte{in(awkward + ".aside-12:00/data"): []byte("kept"), in("other"): []byte("stays"), in("new/" + awkward): {}})
}

func TestAProbeThatFailsIsAnError(t *testing.T) {
	h, _ := localHost(t, nil)
	found, err := h.Query(t.Context(), Query{Probes: Scripts{"size": shell("echo 7; echo noise >&2")}})
	check(t, err)
	expect(t, found.Outputs["size"], "7")
	_, err = h.Query(t.Context(), Query{Probes: Scripts{"size": shell("echo no such disk >&2; exit 1")}})
	expect(t, fmt.Sprint(err), "here: cannot find out its size: no such disk")
}

func TestScriptsSeeNothingOfTheLoginsEnvironment(t *testing.T) {
	t.Setenv("ETCDCTL_CACERT", "two\nlines * $(x)")
	t.Setenv("http_proxy", "http://127.0.0.1:1")
	h, _ := localHost(t, nil)
	out, err := h.Ask(t.Context(), shell(`echo "${ETCDCTL_CACERT-unset} ${http_proxy-unset} $LC_ALL"`))
	check(t, err)
	expect(t, out, "unset unset C")
}

func TestPrivateKeysStayOnTheHost(t *testing.T) {
	ca, err := pki.NewAuthority("ca", 2048, time.Hour)
	check(t, err)
	leaf, err := ca.Issue(pki.Request{CommonName: "leaf", Validity: time.Hour})
	check(t, err)
	h, in := localHost(t, map[string]string{
		"both.pem": string(ca.Cert) + string(ca.Key), "leaf.pem": string(leaf.Cert), awkward: string(leaf.Key), "junk.key": "PRIVATE KEY",
	})
	check(t, h.Look(t.Context(), Query{CertDirs: []string{in("")}}))
	for file, content := range h.Files {
		if pki.Key(content) != nil {
			t.Errorf("the key in %s was read; is ssh-keygen installed?", file)
		}
	}
	fault := func(cert, key string) string {
		return fmt.Sprint(pki.Check(h.Stored(spec.Pair{Cert: in(cert), Key: in(key)}), pki.Certificates(ca.Cert), nil))
	}
	expect(t,
		[]string{fault("leaf.pem", awkward), fault("both.pem", "both.pem"), fault("leaf.pem", "both.pem"), fault("leaf.pem", "junk.key")},
		[]string{"<nil>", "<nil>", "does not fit its key", "does not fit its key"})
	key, err := h.ReadKey(t.Context(), in("both.pem"))
	check(t, err)
	expect(t, key, ca.Key)
}
