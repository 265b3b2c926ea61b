package remote

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const secret = `pa ss'"$word\`

func TestSudo(t *testing.T) {
	for name, test := range map[string]struct{ needed, given, tries, failure string }{
		"no password":     {},
		"password":        {needed: secret, given: secret, tries: secret + "\n" + secret + "\n"},
		"password unused": {given: secret},
		"password absent": {needed: secret, failure: "a password is needed; give it with -K"},
		"password wrong":  {needed: "other", given: secret, tries: secret + "\n", failure: "the password is wrong"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			s := w.serve(&server{path: w.fakeSudo(test.needed)})
			target := s.target()
			target.Become = Become{Method: "sudo", Password: test.given, Flags: []string{"-H", "-S", "-n"}}
			conn := w.dial(target)
			for range 2 {
				output, err := conn.Run(t.Context(), Command{Script: "echo $SUDO; cat", Stdin: strings.NewReader("input")})
				if test.failure != "" && errors.Is(err, ErrBecome) {
					wantError(t, err, "node1: cannot become root with sudo", test.failure)
				} else if test.failure != "" || err != nil || string(output) != "yes\ninput" {
					t.Errorf("got %q, %v", output, err)
				}
			}
			if tries, _ := os.ReadFile(filepath.Join(s.path, "tries")); string(tries) != test.tries {
				t.Errorf("sudo read %q, want %q", tries, test.tries)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if shown := fmt.Sprintf("%q %+v %+v", s.commands, target, target.Become); strings.Contains(shown, "pa ss") {
				t.Errorf("the password shows in %s", shown)
			}
		})
	}
}

func TestBecomeRefused(t *testing.T) {
	w := newWorld(t)
	target := w.serve(&server{}).target()
	for _, test := range []struct{ method, says, want string }{
		{"sudo", "sudo: sorry, you must have a tty to run sudo", "!requiretty"},
		{"sudo", "tester is not in the sudoers file.", "not in the sudoers file"},
		{"sudo", "Sorry, user tester is not allowed to execute '$4 $5 $6' as root", "not allowed to execute"},
		{"doas", "doas: Authentication required", "nopass"},
		{"su", "Password: ", "a password is needed"},
	} {
		program := w.write("refuser", "#!/bin/sh\nshift; echo \""+test.says+"\" >&2; exit 1")
		target.Become = Become{Method: test.method, Program: []string{program}}
		_, err := w.dial(target).Run(t.Context(), Command{Script: "true"})
		if wantError(t, err, test.want); !errors.Is(err, ErrBecome) || strings.Contains(err.Error(), readyMark) {
			t.Errorf("got %v", err)
		}
	}

	target.Become = Become{Method: "sudo", Program: []string{filepath.Join(w.home, "absent")}}
	_, err := w.dial(target).Run(t.Context(), Command{Script: "true"})
	wantError(t, err, "not installed")

	target.User = "root"
	w.run(w.dial(target), "true") // needs no sudo

	target.Become.Method = "pbrun"
	_, err = w.dialer().Dial(t.Context(), target)
	wantError(t, err, "pbrun", "ansible_become_method")
}

func TestBecomeCommandLine(t *testing.T) {
	for want, become := range map[string]Become{
		"env LC_ALL=C sudo -H -n -u root sh -c 'a b'": {Method: "sudo"},
		"env LC_ALL=C sudo -H --stdin -p '[etcdspray-password]' -Hi -u etcd sh -c 'a b'": {
			Method: "sudo", User: "etcd", Password: "x", Flags: []string{"-Hni", "-n"},
		},
		"env LC_ALL=C doas -n -u root sh -c 'a b'":           {Method: "doas"},
		`env LC_ALL=C sudo su - root -c 'sh -c '\''a b'\'''`: {Method: "su", Program: []string{"sudo", "su", "-"}},
		"exec sh -c 'a b'": {Method: "sudo", User: "tester"},
	} {
		if got := become.from("tester").wrap("sh", "-c", "a b"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSuUnderAnotherLocale(t *testing.T) {
	w := newWorld(t)
	target := w.serve(&server{}).target()
	su := w.write("su", `#!/bin/sh
if [ "${LC_ALL:-de_DE}" = C ]; then printf 'Password: ' >&2; else printf 'Passwort: ' >&2; fi
read -r password && [ "$password" = geheim ] && exec /bin/sh -c "$3"`)
	target.Become = Become{Method: "su", Program: []string{su}, Password: "geheim"}
	if out, err := w.dial(target).Run(t.Context(), Command{Script: "echo in"}); err != nil || string(out) != "in\n" {
		t.Errorf("got %q and %v", out, err)
	}
}
