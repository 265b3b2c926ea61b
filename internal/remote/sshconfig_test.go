package remote

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const userConfig = "\ufeff# A comment\r\n" + `Include conf.d/*
Host web? !web9 [odd]
	HostName = %h.Example.test # trailing
	User "web user"
Match exec "test %n = probed" !user no-such-user
	Port 2200
Match originalhost tagged
	Tag blue
Match tagged blue
	User blue
Match host *.example.test localuser *
	Port 2201
Match final host web2.example.test
	ProxyJump gate
Host gate
	HostName gate.test
	User keeper
Host looped
	ProxyJump looped
Host *
	User everyone
	UseKeychain yes
	FromTheFuture yes
	GSSAPIAuthentication yes
`

func describe(e *endpoint) string {
	if e.via != nil {
		return describe(e.via) + " > " + e.String()
	}
	return e.String()
}

func TestResolve(t *testing.T) {
	w := newWorld(t)
	w.write(".ssh/config", userConfig)
	w.write(".ssh/conf.d/a", "Host included\n\tPort 2202\n")
	w.write(".ssh/conf.d/.a.swp", "\x00")
	w.write("etc/ssh_config", "Port 2203\n")
	other := w.write("other", "User other\n")
	bastion := &Target{Name: "bastion", User: "b", Port: 1}
	for _, test := range []struct {
		target Target
		want   string
	}{
		{Target{Name: "web1"}, "web user@web1.example.test:2201"},
		{Target{Name: "web2"}, "keeper@gate.test:2203 > web user@web2.example.test:2201"},
		{Target{Name: "web9"}, "everyone@web9:2203"},
		{Target{Name: "probed"}, "everyone@probed:2200"},
		{Target{Name: "tagged"}, "blue@tagged:2203"},
		{Target{Name: "n", Host: "included"}, "everyone@included:2202"},
		{Target{Name: "n", Host: "[fd00::1]"}, "everyone@[fd00::1]:2203"},
		{
			Target{Name: "web1", User: "field", Port: 5, Args: []string{"-p6"}, ExtraArgs: []string{"-l", "late"}},
			"field@web1.example.test:6",
		},
		{Target{Name: "web1", Args: []string{"-F", other, "-J", "[::1]:7,gate"}}, "other@[::1]:7 > other@gate:22 > other@web1:22"},
		{Target{Name: "web2", Args: []string{"-4CoProxyJump none"}}, "web user@web2.example.test:2201"},
		{Target{Name: "web2", Jump: bastion}, "b@bastion:1 > web user@web2.example.test:2201"},
		{Target{Name: "n", Jump: bastion, ExtraArgs: []string{"-J", "u@corp@gate"}}, "u@corp@gate.test:2203 > everyone@n:2203"},
	} {
		e, err := w.dialer().resolve(t.Context(), test.target, 0)
		if err != nil {
			t.Errorf("%s: %v", test.want, err)
		} else if got := describe(e); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
	_, err := w.dialer().resolve(t.Context(), Target{Name: "looped"}, 0)
	wantError(t, err, "config:20", "ProxyJump none")
}

func TestResolveLists(t *testing.T) {
	w := newWorld(t)
	t.Setenv("KEYS", "/keys")
	w.write(".ssh/config", "IdentityFile ~/%r@%h\nIdentityFile ${KEYS}/b\n"+
		"Ciphers ^aes256-ctr\nKexAlgorithms -ecdh-*\nConnectionAttempts 100")
	e := must(w.dialer().resolve(t.Context(), Target{Name: "n", User: "u", KeyFile: "/a b"}, 0))
	want := []string{"/a b", w.home + "/u@n", "/keys/b"}
	if !slices.Equal(e.credentials.keyFiles, want) || e.credentials.defaultKeyFiles != nil {
		t.Errorf("got %+v, want %q", e.credentials, want)
	}
	hasECDH := strings.Contains(fmt.Sprint(e.algorithms.KeyExchanges), "ecdh-")
	if e.algorithms.Ciphers[0] != "aes256-ctr" || hasECDH || e.attempts != maxAttempts {
		t.Errorf("got %v and %d attempts", e.algorithms, e.attempts)
	}
}

func TestConfigAsEditorsSaveIt(t *testing.T) {
	const clean = "# note\nHost n\n  User admin\n"
	w := newWorld(t)
	for _, config := range []string{
		"\ufeff" + clean,
		strings.ReplaceAll(clean, "\n", "\r"),
		"\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	} {
		w.write(".ssh/config", config)
		if e := must(w.dialer().resolve(t.Context(), Target{Name: "n"}, 0)); e.user != "admin" {
			t.Errorf("%q gives the user %q", config, e.user)
		}
	}
}

func TestBadConfig(t *testing.T) {
	w := newWorld(t)
	for config, want := range map[string]string{
		"\nPort ssh":                    `config:2: Port: "ssh" is not a number`,
		"User":                          "config:1: User: the value is missing",
		`User "open`:                    "quote is not closed",
		"Include config":                "include itself",
		"Match moon full":               "unknown criterion",
		"Match host":                    "needs an argument",
		"RevokedHostKeys /list":         "not supported",
		"IdentityFile %z":               "unknown token %z",
		"StrictHostKeyChecking perhaps": "not one of ask, yes",
		"ConnectTimeout soon":           "not a time",
		"Ciphers rot13":                 "leaves no algorithm",
		"U\x00s\x00":                    "config:1: this line has a NUL byte",
		"\nUser caf\xe9":                "config:2: this line is not valid UTF-8; save the file as UTF-8",

		"PreferredAuthentications gssapi-with-mic": "no way to log in",
	} {
		w.write(".ssh/config", config)
		_, err := w.dialer().resolve(t.Context(), Target{Name: "n"}, 0)
		wantError(t, err, want)
	}
	_, err := w.dialer().resolve(t.Context(), Target{Name: "n", Args: []string{"-F", "~/absent"}}, 0)
	wantError(t, err, "absent", "no such file")
}

func TestCheckArgs(t *testing.T) {
	for args, want := range map[string]string{
		"-C -o ControlMaster=auto -o ControlPersist=30m -o ConnectionAttempts=100 -o UserKnownHostsFile=/dev/null": "",
		"-qtt -oGSSAPIAuthentication=no -o PubkeyAcceptedKeyTypes=+ssh-rsa -o ForwardAgent=yes":                    "",

		"-o GSSAPIAuthentication=yes":    "not supported",
		"-o RemoteForward=3128":          "not supported",
		"-R 3128":                        "not supported",
		"-o StrictHostKeyCheking=no":     "no such option",
		"-o ProxyCommand=ssh bastion":    "quote them together",
		"-o StrictHostKeyChecking=no -i": "needs a value",
	} {
		if err := CheckArgs(strings.Fields(args)); want != "" {
			wantError(t, err, want)
		} else if err != nil {
			t.Error(err)
		}
	}
}

// FuzzConfig leaves out the files that would run a command or read another file.
func FuzzConfig(f *testing.F) {
	f.Add(strings.NewReplacer("Include", "#", "exec", "host").Replace(userConfig), "web2")
	f.Add("IdentityFile ~/%r@%h%%${HOME}\nCiphers ^aes*\nConnectTimeout 1m30\nProxyJump ssh://u@[::1]:7,b\nProxyCommand nc %h %p", "n")
	w := newWorld(f)
	reachesOut := func(o option) bool {
		return o.key == "include" || strings.Contains(strings.ToLower(strings.Join(o.words, " ")), "exec")
	}
	f.Fuzz(func(t *testing.T, config, name string) {
		w.TB = t
		if list, _ := readConfig(w.write(".ssh/config", config)); slices.ContainsFunc(list, reachesOut) {
			return
		}
		e, err := w.dialer().resolve(t.Context(), Target{Name: name}, 0)
		if err != nil {
			return
		}
		w.write(".ssh/config", "# a comment\n\n"+strings.TrimPrefix(config, "\ufeff")+"\nHost !*\nUser nobody\n")
		again, err := w.dialer().resolve(t.Context(), Target{Name: name}, 0)
		if utf8.ValidString(config) && (err != nil || describe(again) != describe(e)) {
			t.Errorf("lines for no host turn %s into %v, %v", describe(e), again, err)
		}
	})
}

func FuzzArgs(f *testing.F) {
	f.Add(`-o|ProxyCommand="a b" 'c' \" #d|-4p22`)
	f.Fuzz(func(t *testing.T, args string) {
		list, _ := parseArgs(strings.Split(args, "|"))
		for _, o := range list {
			if len(o.words) == 0 {
				t.Errorf("%v has no value", o)
			}
		}
	})
}
