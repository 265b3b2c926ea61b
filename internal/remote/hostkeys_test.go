package remote

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

func TestHostKeys(t *testing.T) {
	w := newWorld(t)
	_, key := newKey()
	_, other := newKey()
	_, authority := newKey()
	second := must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	certified := must(ssh.NewCertSigner(certify(authority, key.PublicKey(), ssh.HostCert, "127.0.0.1"), key))
	s := w.serve(&server{hostKeys: []ssh.Signer{key, second, certified}})
	name := knownhosts.Normalize(s.addr)
	line := func(name string, key ssh.Signer) string { return knownHostsLine(name, key.PublicKey()) + "\n" }

	for title, test := range map[string]struct{ known, option, failure string }{
		"known":                 {known: line(name, key)},
		"among junk":            {known: "junk\r\n# comment\r\n" + line(name, key)},
		"hashed":                {known: line(knownhosts.HashHostname(name), key)},
		"by its second key":     {known: line(name, second)},
		"by alias":              {known: line("alias", key), option: "HostKeyAlias=alias"},
		"by authority":          {known: line("@cert-authority "+name, authority)},
		"by wildcard authority": {known: line("@cert-authority *", authority)},
		"despite an authority":  {known: line("@cert-authority "+name, other) + line(name, key)},
		"by another authority":  {known: line("@cert-authority "+name, other), failure: "is not known"},
		"unknown":               {failure: "run: ssh-keyscan -p "},
		"unknown alias":         {option: "HostKeyAlias=alias", failure: "run: echo 'alias ssh-ed25519 "},
		"nowhere to record":     {option: "UserKnownHostsFile=/dev/null", failure: "remove the UserKnownHostsFile"},
		"unchecked":             {option: "StrictHostKeyChecking=off"},
		"changed": {
			known: "\n" + line(name, other), failure: "known_hosts:2; if the host was reinstalled, run: ssh-keygen",
		},
		"changed with accept-new": {known: line(name, other), option: "StrictHostKeyChecking=accept-new", failure: "has changed"},
		"changed and unchecked":   {known: line(name, other), option: "StrictHostKeyChecking=no"},
		"revoked":                 {known: line("@revoked *", key), option: "StrictHostKeyChecking=no", failure: "revoked"},
	} {
		t.Run(title, func(t *testing.T) {
			w.write(".ssh/known_hosts", test.known)
			target := s.target()
			target.SkipHostKeyCheck = false
			if test.option != "" {
				target.ExtraArgs = []string{"-o", test.option}
			}
			_, err := w.dialer().Dial(t.Context(), target)
			if test.failure != "" {
				wantError(t, err, "node1", test.failure)
			}
			if test.failure == "" && err != nil || errors.Is(err, ErrUnreachable) {
				t.Error(err)
			}
		})
	}
}

func TestNewHostKeyIsRecordedOnce(t *testing.T) {
	for title, test := range map[string]struct {
		args, answers []string
		recorded      bool
	}{
		"accept-new": {args: []string{"-oStrictHostKeyChecking=accept-new", "-oHashKnownHosts=yes"}, recorded: true},
		"yes":        {answers: []string{"yes"}, recorded: true},
		"no":         {answers: []string{"no", "no", "no"}},
		"strict":     {args: []string{"-oStrictHostKeyChecking=yes"}},
		"batch":      {args: []string{"-oBatchMode=yes"}},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			file := w.write(".ssh/known_hosts", "# no newline")
			target := w.serve(&server{}).target()
			target.SkipHostKeyCheck, target.Args = false, test.args
			d := w.dialer()
			questions := script(d, test.answers...)
			if err := dialMany(t.Context(), d, target, 3); (err == nil) != test.recorded || len(questions()) != len(test.answers) {
				t.Fatalf("got %v after %q", err, questions())
			}
			known := string(must(os.ReadFile(file)))
			if (strings.Count(known, "ssh-ed25519") == 1) != test.recorded || strings.Contains(known, "|1|") != (title == "accept-new") {
				t.Fatalf("recorded %q", known)
			}
			if target.Args = nil; test.recorded {
				w.dial(target)
			}
		})
	}
}

func TestNoPasswordForChangedHost(t *testing.T) {
	w := newWorld(t)
	s := w.serve(&server{config: ssh.ServerConfig{PasswordCallback: checkPassword}})
	w.write(".ssh/known_hosts", knownHostsLine(knownhosts.Normalize(s.addr), w.key.PublicKey()))
	target := s.target()
	target.Password = secret
	_, err := w.dialer().Dial(t.Context(), target)
	wantError(t, err, "no password is sent")
}
