// Package labtest starts labs for tests.
package labtest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const insideVariable = "LABTEST_INSIDE"

// Start starts a lab that is closed when the test ends.
func Start(tb testing.TB, options lab.Options) *lab.Lab {
	tb.Helper()
	l, err := lab.Start(tb.Context(), options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := l.Close(); err != nil {
			tb.Error(err)
		}
	})
	return l
}

// Run runs a script on a host, and fails the test if the script fails.
func Run(tb testing.TB, host *lab.Host, script string) string {
	tb.Helper()
	out, err := host.Run(tb.Context(), script)
	if err != nil {
		tb.Fatal(err)
	}
	return out
}

// Inside runs test in a process that has the controller's network and
// environment, so that plain net.Dial reaches the hosts. It does so by running
// the current test again, which should therefore do nothing but call Inside.
func Inside(t *testing.T, options lab.Options, test func(l *lab.Lab)) {
	t.Helper()
	if os.Getenv(insideVariable) == t.Name() {
		options.OwnNetwork = true
		l := Start(t, options)
		setEnvironment(t, l.Env())
		test(l)
		return
	}
	// Inside there is no network to build with.
	if err := lab.Build(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	args := []string{"-test.run=" + exactly(t.Name()), "-test.v"}
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", args...)
	cmd.Args[0] = os.Args[0] // the name that others see while they wait for the lab
	cmd.Env = append(os.Environ(), insideVariable+"="+t.Name())
	cmd.Stdout = t.Output()
	cmd.Stderr = t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Run(); err != nil {
		t.Fatalf("inside the lab: %v", err)
	}
}

// exactly is the -run pattern for one test and its subtests.
func exactly(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

// setEnvironment is not t.Setenv, which would forbid parallel subtests. The process is this test's alone.
func setEnvironment(t *testing.T, env []string) {
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			t.Fatal(err)
		}
	}
}
