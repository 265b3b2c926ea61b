package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"
)

// eachTransport runs a test over SSH, with a noisy login and a tight umask, and on this machine.
func eachTransport(t *testing.T, test func(t *testing.T, w *world, conn *Conn)) {
	t.Run("ssh", func(t *testing.T) {
		w := newWorld(t)
		test(t, w, w.dial(w.serve(&server{rc: "umask 077; printf 'Welcome\\nno newline'; echo warning >&2"}).target()))
	})
	t.Run("local", func(t *testing.T) {
		w := newWorld(t)
		test(t, w, w.dial(Target{Name: "node1", Local: true}))
	})
}

func TestRun(t *testing.T) {
	binary := strings.Repeat("\x00\xff\r\n", 1<<18)
	tests := []struct{ name, script, stdin, want string }{
		{"empty", "", "", ""},
		{"environment", `umask; echo $LC_ALL ${s-unset} $#; case :$PATH: in *:/usr/sbin:*) echo sbin; esac`, "", "0022\nC unset 0\nsbin\n"},
		{"binary stdin", "cat", binary, binary},
		{"unread stdin", "echo done", binary, "done\n"},
		{"large script", strings.Repeat(": é\n", 50_000) + "cat", "input", "input"},
		{"here document", "cat <<'END'\n$x 'y' \\ !\nEND", "", "$x 'y' \\ !\n"},
		{"output like our mark", "echo " + readyMark, "", readyMark + "\n"},
	}
	eachTransport(t, func(t *testing.T, _ *world, conn *Conn) {
		for _, test := range tests {
			got, err := conn.Run(t.Context(), Command{Script: test.script, Stdin: strings.NewReader(test.stdin)})
			if err != nil || string(got) != test.want {
				t.Errorf("%s: got %.60q, %v; want %.60q", test.name, got, err, test.want)
			}
		}
		var stdout bytes.Buffer
		got, err := conn.Run(t.Context(), Command{Script: "echo hi", Stdout: &stdout})
		if len(got) > 0 || err != nil || stdout.String() != "hi\n" {
			t.Errorf("with Stdout: got %q, %v and wrote %q", got, err, &stdout)
		}
	})
}

func TestRunFails(t *testing.T) {
	eachTransport(t, func(t *testing.T, w *world, conn *Conn) {
		for script, want := range map[string]ExitError{
			"echo so far; echo why >&2; exit 127": {"node1", 127, "why"},
			"echo so far; kill -9 $$":             {"node1", -1, ""},
		} {
			output, err := conn.Run(t.Context(), Command{Script: script})
			if exit, ok := errors.AsType[*ExitError](err); !ok || *exit != want || string(output) != "so far\n" {
				t.Errorf("%s: got %q, %v", script, output, err)
			}
		}
		badDisk := iotest.ErrReader(errors.New("bad disk"))
		_, err := conn.Run(t.Context(), Command{Script: "cat; touch " + Quote(w.home+"/went on"), Stdin: badDisk})
		wantError(t, err, "node1", "bad disk")
		w.run(conn, "sleep 0.1; test ! -e "+Quote(w.home+"/went on"))

		reader, writer := io.Pipe()
		reader.CloseWithError(errors.New("full disk"))
		_, err = conn.Run(t.Context(), Command{Script: "yes", Stdout: writer})
		wantError(t, err, "node1", "full disk")
	})
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestRunCancelled(t *testing.T) {
	eachTransport(t, func(t *testing.T, w *world, conn *Conn) {
		fifo := Quote(filepath.Join(w.home, "fifo"))
		w.run(conn, "mkfifo "+fifo)
		ctx, cancel := context.WithCancel(t.Context())
		script := fmt.Sprintf(`trap "echo ended >%s; exit" TERM; echo started; while :; do sleep 0.1; done`, fifo)
		if _, err := conn.Run(ctx, Command{Script: script, Stdout: writerFunc(cancel)}); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		if got := w.run(conn, "cat "+fifo); got != "ended\n" {
			t.Errorf("got %q", got)
		}
	})
}

func TestTruncatedScriptNeverRuns(t *testing.T) {
	cmd := exec.Command("/bin/sh", "-c", loader, "sh", "100")
	cmd.Stdin = strings.NewReader("echo ran")
	if output, err := cmd.Output(); err == nil || strings.Contains(string(output), "ran") {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestLoaderSuitsEveryLoginShell(t *testing.T) {
	if i := strings.IndexAny(loader, "'\\!\n"); i >= 0 {
		t.Errorf("the loader holds %q", loader[i])
	}
}

func TestLoginWithoutShell(t *testing.T) {
	w := newWorld(t)
	conn := w.dial(w.serve(&server{rc: `echo 'Please login as the user "ubuntu"'; exit 142`}).target())
	_, err := conn.Run(t.Context(), Command{Script: "true"})
	wantError(t, err, "node1", "Please login as", "ansible_user")

	conn = w.dial(w.serve(&server{rc: "echo Continue?; read answer; exit"}).target())
	conn.timeout /= 100
	_, err = conn.Run(t.Context(), Command{Script: "true"})
	wantError(t, err, "did not start /bin/sh within")
}

func TestProcess(t *testing.T) {
	eachTransport(t, func(t *testing.T, w *world, conn *Conn) {
		ctx, cancel := context.WithCancel(t.Context())
		p := must(conn.Start(ctx, "cat; exit 3"))
		cancel()
		fmt.Fprint(p.Stdin, "ping")
		if got := must(io.ReadAll(io.LimitReader(p.Stdout, 4))); string(got) != "ping" {
			t.Errorf("got %q", got)
		}
		wantError(t, p.Close(), "exit status 3")
		<-p.Done()

		fifo := filepath.Join(w.home, "fifo")
		w.run(conn, "mkfifo "+Quote(fifo))
		p = must(conn.Start(t.Context(), "echo; cat; echo released >"+Quote(fifo)))
		must(p.Stdout.Read(make([]byte, 1)))
		conn.Close()
		if got := must(os.ReadFile(fifo)); string(got) != "released\n" {
			t.Errorf("got %q", got)
		}
		<-p.Done()
		if _, err := conn.Run(t.Context(), Command{}); !errors.Is(err, ErrUnreachable) {
			t.Errorf("after Close: got %v", err)
		}
	})
}

func TestLostHost(t *testing.T) {
	for name, lose := range map[string]func(*server){
		"was lost":        (*server).cut,
		"has been silent": func(s *server) { s.frozen.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.serve(&server{})
			target := s.target()
			target.Args = []string{"-o", "ServerAliveInterval=100ms", "-o", "ServerAliveCountMax=15"}
			conn := w.dial(target)
			p := must(conn.Start(t.Context(), "cat"))
			w.run(conn, "sleep 1.8") // a quiet host is not a dead one
			_, err := conn.Run(t.Context(), Command{Script: "echo; exec sleep 60", Stdout: writerFunc(func() { lose(s) })})
			if wantError(t, err, "node1", name); !errors.Is(err, ErrUnreachable) {
				t.Errorf("got %v", err)
			}
			<-p.Done()
		})
	}
}

func TestMaxSessions(t *testing.T) {
	for _, test := range []struct{ limit, held, logins int32 }{{10, 1, 1}, {3, 0, 1}, {1, 2, 3}} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			w := newWorld(t)
			s := w.serve(&server{maxSessions: test.limit})
			conn := w.dial(s.target())
			for range test.held {
				must(conn.Start(t.Context(), "cat"))
			}
			var group errgroup.Group
			for range 25 {
				group.Go(func() error {
					_, err := conn.Run(t.Context(), Command{Script: "sleep 0.01"})
					return err
				})
			}
			if err := group.Wait(); err != nil || s.logins.Load() != test.logins {
				t.Errorf("got %v after %d logins", err, s.logins.Load())
			}
		})
	}
}

func TestQuote(t *testing.T) {
	word := rapid.StringOf(rapid.RuneFrom([]rune("aé1 \t\n'\"\\$`*?~#=!;&|<>(){}[]-%")))
	words := rapid.SliceOfN(word, 500, 500).Example(1)
	output := must(exec.Command("/bin/sh", "-c", `printf '%s\0' `+quoteAll(words)).Output())
	if want := strings.Join(words, "\x00") + "\x00"; string(output) != want {
		t.Errorf("got %q, want %q", output, want)
	}
}

func BenchmarkRun(b *testing.B) {
	w := newWorld(b)
	conn := w.dial(w.serve(&server{}).target())
	for b.Loop() {
		w.run(conn, "true")
	}
}
