package main

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etcdspray/etcdspray/inventory"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"etcdspray": main}) }

func TestScripts(t *testing.T) {
	closed := closedPort(t)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("CLOSED_PORT", closed)
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".cache"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "vault": vault},
	})
}

// closedPort is a loopback port at which nothing listens. It is the near end of a connection
// that lasts as long as the test, so no other test's server can be given it.
func closedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	conn, err := net.DialTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}, listener.Addr().(*net.TCPAddr))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return strconv.Itoa(conn.LocalAddr().(*net.TCPAddr).Port)
}

// vault runs `vault PASSWORD-FILE FILE`, which encrypts the file.
func vault(ts *testscript.TestScript, _ bool, args []string) {
	options := inventory.Options{VaultSecrets: func() ([]inventory.VaultSecret, error) {
		return []inventory.VaultSecret{{Password: []byte(strings.TrimSpace(ts.ReadFile(args[0])))}}, nil
	}}
	sealed, err := options.Encrypt([]byte(ts.ReadFile(args[1])))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), sealed, 0o600))
}

// exits runs `exits CODE PROGRAM ARGS...`, and fails on any other exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit code %d, want %s", got, args[0])
	}
}
