package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/sync/errgroup"
)

// script makes the Dialer's user give these answers, and returns the questions so far.
func script(d *Dialer, answers ...string) (questions func() []string) {
	var mu sync.Mutex
	var asked []string
	d.Ask = func(_ context.Context, question string, _ bool) (string, error) {
		mu.Lock()
		defer mu.Unlock()
		if asked = append(asked, question); len(asked) > len(answers) {
			return "", errors.New("one question too many")
		}
		return answers[len(asked)-1], nil
	}
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(asked)
	}
}

func dialMany(ctx context.Context, d *Dialer, target Target, n int) error {
	var group errgroup.Group
	for range n {
		group.Go(func() error {
			_, err := d.Dial(ctx, target)
			return err
		})
	}
	return group.Wait()
}

func (w *world) serveKey(key ssh.Signer) Target {
	return w.serve(&server{config: ssh.ServerConfig{PublicKeyCallback: acceptKey(key.PublicKey()), MaxAuthTries: 4}}).target()
}

func certify(authority ssh.Signer, key ssh.PublicKey, kind uint32, principal string) *ssh.Certificate {
	certificate := &ssh.Certificate{Key: key, CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity}
	return must(certificate, certificate.SignCert(rand.Reader, authority))
}

func TestRefusedLogin(t *testing.T) {
	w := newWorld(t)
	target := w.serveKey(w.writeKey("right", ""))
	_, err := w.dialer().Dial(t.Context(), target)
	if wantError(t, err, "node1: login as tester@127.0.0.1", "id_ed25519", "--private-key"); errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
	for file, want := range map[string]string{"~/absent": "no such file", w.write("junk", "junk"): "not a private key"} {
		target.KeyFile = file
		_, err = w.dialer().Dial(t.Context(), target)
		wantError(t, err, filepath.Base(file), want)
	}
	target.KeyFile = "~/right"
	w.dial(target)
	target.KeyFile, target.Key = "", "\ufeff"+string(must(os.ReadFile(w.home+"/right")))
	w.dial(target)
}

func TestEncryptedKey(t *testing.T) {
	w := newWorld(t)
	target := w.serveKey(w.writeKey("locked", "open sesame"))
	w.writeKey("unwanted", "never asked for")
	target.Args = []string{"-i", "~/unwanted", "-i", "~/locked"}

	_, err := w.dialer().Dial(t.Context(), target)
	wantError(t, err, "locked needs a passphrase", "ssh-add")

	d := w.dialer()
	questions := script(d, "typo", "open sesame")
	want := "Passphrase for " + w.home + "/locked: "
	if err := dialMany(t.Context(), d, target, 5); err != nil || !slices.Equal(questions(), []string{want, want}) {
		t.Errorf("got %v after %q", err, questions())
	}

	target.KeyPassphrase = "open sesame"
	w.dial(target)
}

func TestPromptStopsTheClock(t *testing.T) {
	w := newWorld(t)
	target := w.serve(&server{}).target()
	target.SkipHostKeyCheck, target.Timeout = false, 1500*time.Millisecond
	d := w.dialer()
	d.Ask = func(context.Context, string, bool) (string, error) {
		time.Sleep(target.Timeout + 100*time.Millisecond)
		return "yes", nil
	}
	if err := dialMany(t.Context(), d, target, 2); err != nil {
		t.Error(err)
	}
}

func TestAgent(t *testing.T) {
	w := newWorld(t)
	keyring := agent.NewKeyring()
	var keys []ssh.Signer
	for range 8 {
		private, key := newKey()
		keys = append(keys, must(key, keyring.Add(agent.AddedKey{PrivateKey: private})))
	}
	folder := must(os.MkdirTemp("", "agent")) // a socket's path must be short
	defer os.RemoveAll(folder)
	listener := must(net.Listen("unix", folder+"/socket"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keyring, conn) }()
		}
	}()
	t.Setenv("SSH_AUTH_SOCK", folder+"/socket")

	target := w.serveKey(keys[0])
	w.dial(target)
	for _, option := range []string{"IdentitiesOnly=yes", "IdentityAgent=none"} {
		target.Args = []string{"-o", option}
		_, err := w.dialer().Dial(t.Context(), target)
		wantError(t, err, "refused")
	}

	target = w.serveKey(keys[7])
	_, err := w.dialer().Dial(t.Context(), target)
	wantError(t, err, "IdentitiesOnly")
	target.KeyFile = w.write("last.pub", string(ssh.MarshalAuthorizedKey(keys[7].PublicKey())))
	w.dial(target)
}

func TestUserCertificate(t *testing.T) {
	w := newWorld(t)
	_, authority := newKey()
	checker := ssh.CertChecker{IsUserAuthority: func(key ssh.PublicKey) bool { return sameKey(key, authority.PublicKey()) }}
	target := w.serve(&server{config: ssh.ServerConfig{PublicKeyCallback: checker.Authenticate}}).target()
	certificate := string(ssh.MarshalAuthorizedKey(certify(authority, w.key.PublicKey(), ssh.UserCert, "tester")))

	named := target
	named.Args = []string{"-o", "CertificateFile=" + w.write("elsewhere", certificate)}
	w.dial(named)
	w.write(".ssh/id_ed25519-cert.pub", certificate)
	w.dial(target)
}

func checkPassword(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
	if string(password) != secret {
		return nil, errors.New("wrong password")
	}
	return nil, nil
}

func askFor(question string) func(ssh.ConnMetadata, ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
	return func(meta ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
		answers, err := ask("", "", []string{question}, []bool{false})
		if err != nil {
			return nil, err
		}
		return checkPassword(meta, []byte(answers[0]))
	}
}

func TestPassword(t *testing.T) {
	w := newWorld(t)
	for _, config := range []ssh.ServerConfig{{PasswordCallback: checkPassword}, {KeyboardInteractiveCallback: askFor("Password: ")}} {
		target := w.serve(&server{config: config}).target()
		d := w.dialer()
		questions := script(d)
		for password, want := range map[string]string{"": "no key or password to try", "wrong": "tried a password"} {
			target.Password = password
			_, err := d.Dial(t.Context(), target)
			wantError(t, err, want)
		}
		target.Password = secret
		if _, err := d.Dial(t.Context(), target); err != nil || len(questions()) > 0 {
			t.Errorf("got %v after %q", err, questions())
		}
	}
}

func TestSecondFactor(t *testing.T) {
	w := newWorld(t)
	next := &ssh.PartialSuccessError{Next: ssh.ServerAuthCallbacks{KeyboardInteractiveCallback: askFor("Code:")}}
	target := w.serve(&server{config: ssh.ServerConfig{
		PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) { return nil, next },
	}}).target()
	d := w.dialer()
	questions := script(d, secret)
	if _, err := d.Dial(t.Context(), target); err != nil || len(questions()) != 1 {
		t.Errorf("got %v after %q", err, questions())
	}
}
