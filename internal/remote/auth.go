package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

const (
	methodKey         = "publickey"
	methodPassword    = "password"
	methodInteractive = "keyboard-interactive"
)

// credentials lists what a login may try.
type credentials struct {
	methods                   []string
	keyFiles, defaultKeyFiles []string
	certificates              []string
	identitiesOnly            bool
	agent                     string // the socket
	password, key, passphrase string
}

// attempt is one try at logging in.
type attempt struct {
	method, label string
	auth          ssh.AuthMethod
	secondFactor  bool // worth trying only when the server has accepted something else
}

// nextAttempt picks the first remaining attempt that the server allows.
func (l *login) nextAttempt(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
	if l.allowed == nil {
		l.attempts = l.planAttempts()
	}
	l.allowed = append([]string{}, state.AllowedMethods...)
	for i, a := range l.attempts {
		if slices.Contains(l.allowed, a.method) && (!a.secondFactor || len(state.PartialSuccessMethods) > 0) {
			l.attempts, l.tried = slices.Delete(l.attempts, i, i+1), append(l.tried, a.label)
			return a.auth, nil
		}
	}
	return nil, nil
}

func (l *login) planAttempts() []attempt {
	var attempts []attempt
	for _, method := range l.credentials.methods {
		if method == methodKey {
			attempts = append(attempts, l.keyAttempts()...)
		} else {
			attempts = append(attempts, l.passwordAttempts(method)...)
		}
	}
	return attempts
}

// keyAttempts puts named keys first, because sshd allows few tries, and those that prompt last.
func (l *login) keyAttempts() []attempt {
	c := l.credentials
	inAgent, err := l.dialer.agentKeys(c.agent)
	if err != nil {
		_ = l.note(fmt.Errorf("ssh-agent does not answer (%w)", err))
	}
	inAgent = slices.Clone(inAgent)

	var ready, locked []attempt
	add := func(id *identity) {
		held := slices.IndexFunc(inAgent, func(s ssh.Signer) bool { return id.public != nil && sameKey(s.PublicKey(), id.public) })
		switch {
		case id.plain != nil:
			ready = append(ready, l.signerAttempts(id.name, id.plain)...)
		case held >= 0:
			ready = append(ready, l.signerAttempts(id.name, inAgent[held])...)
		case id.unusable != nil:
			_ = l.note(id.unusable)
		default:
			locked = append(locked, l.lockedAttempts(id)...)
		}
		if held >= 0 {
			inAgent = slices.Delete(inAgent, held, held+1)
		}
	}
	for _, id := range l.identities() {
		add(id)
	}
	if !c.identitiesOnly {
		for _, signer := range inAgent {
			ready = append(ready, l.signerAttempts("the keys in ssh-agent", signer)...)
		}
	}
	return append(ready, locked...)
}

func (l *login) identities() []*identity {
	c := l.credentials
	var found []*identity
	if c.key != "" {
		id, _ := l.dialer.identities.get(c.key, func() (*identity, error) {
			return parseIdentity("ansible_private_key", []byte(c.key)), nil
		})
		found = append(found, id)
	}
	for _, path := range unique(slices.Concat(c.keyFiles, c.defaultKeyFiles)) {
		id, err := l.dialer.identities.get(path, func() (*identity, error) { return readIdentity(path) })
		if err == nil {
			found = append(found, id)
		} else if slices.Contains(c.keyFiles, path) || !errors.Is(err, fs.ErrNotExist) {
			_ = l.note(err)
		}
	}
	return found
}

func (l *login) lockedAttempts(id *identity) []attempt {
	if id.public != nil {
		return l.signerAttempts(id.name, lockedSigner{id, l})
	}
	// There is nothing to show the server without the passphrase.
	return []attempt{{method: methodKey, label: id.name, auth: ssh.PublicKeysCallback(func() ([]ssh.Signer, error) {
		signer, err := id.unlock(l)
		return []ssh.Signer{signer}, l.note(err)
	})}}
}

// signerAttempts offers a key with each certificate that belongs to it, and then alone.
func (l *login) signerAttempts(name string, signer ssh.Signer) []attempt {
	var attempts []attempt
	for _, path := range unique(append(slices.Clone(l.credentials.certificates), name+"-cert.pub")) {
		key, err := l.dialer.certificates.get(path, func() (ssh.PublicKey, error) { return readPublicKey(path) })
		if err != nil && slices.Contains(l.credentials.certificates, path) {
			_ = l.note(err)
		}
		if certificate, ok := key.(*ssh.Certificate); ok {
			if certified, err := ssh.NewCertSigner(certificate, signer); err == nil {
				attempts = append(attempts, attempt{method: methodKey, label: path, auth: ssh.PublicKeys(certified)})
			}
		}
	}
	return append(attempts, attempt{method: methodKey, label: name, auth: ssh.PublicKeys(signer)})
}

// passwordAttempts follows Ansible in never asking for a host's password unless told to (-k),
// and ssh in asking for that of a jump host, and for any second factor.
func (l *login) passwordAttempts(method string) []attempt {
	given := l.credentials.password != ""
	if !given && !l.canAsk() {
		return nil
	}
	if l.hostChanged {
		_ = l.note(fmt.Errorf("no password is sent to a host whose key has changed; remove the old key with ssh-keygen -R %s",
			Quote(l.trust.name())))
		return nil
	}
	a := attempt{method: method, label: "a password", secondFactor: !given && !l.isJump}
	if method == methodPassword {
		a.auth = ssh.PasswordCallback(func() (string, error) { return l.answer("Password: ", false) })
	} else {
		a.auth = ssh.KeyboardInteractive(l.challenge())
	}
	return []attempt{a}
}

func (l *login) challenge() ssh.KeyboardInteractiveChallenge {
	asked := map[string]bool{}
	return func(_, _ string, questions []string, echo []bool) ([]string, error) {
		answers := make([]string, len(questions))
		for i, question := range questions {
			var err error
			if asked[question] { // the answer was wrong, and would be again
				return nil, l.note(fmt.Errorf("the server asks %q again", question))
			}
			asked[question] = true
			if answers[i], err = l.answer(question, echo[i]); err != nil {
				return nil, err
			}
		}
		return answers, nil
	}
}

func (l *login) answer(question string, echo bool) (string, error) {
	text := strings.ToLower(question)
	if strings.Contains(text, "new password") || strings.Contains(text, "current") {
		return "", l.note(errors.New("the password has expired; log in with ssh and change it"))
	}
	if l.credentials.password != "" && strings.Contains(text, "password") {
		return l.credentials.password, nil
	}
	if !l.canAsk() {
		return "", l.note(fmt.Errorf("the server asks %q and there is no terminal to ask on", question))
	}
	defer l.pause()()
	answer, err := l.ask(fmt.Sprintf("(%v) %s ", l.endpoint, oneLine(question)), echo)
	return answer, l.note(err)
}

// note keeps a problem for the report of a refused login, and returns it.
func (l *login) note(err error) error {
	if err != nil {
		l.notes = append(l.notes, err.Error())
	}
	return err
}

func (l *login) refusal(cause error) error {
	parts := []string{"there was no key or password to try"}
	if len(l.tried) > 0 {
		parts[0] = "tried " + strings.Join(unique(l.tried), ", ")
	}
	parts = append(parts, "the server accepts "+strings.Join(l.allowed, ", "))
	parts = append(parts, unique(l.notes)...)
	for _, o := range l.omitted {
		if lower := strings.ToLower(o); strings.HasSuffix(lower, "provider") ||
			strings.HasSuffix(lower, "gssapiauthentication") && slices.Contains(l.allowed, "gssapi-with-mic") {
			parts = append(parts, o+" is not supported")
		}
	}
	advice := "check ansible_user, and give the right key with --private-key or a password with -k"
	if strings.Contains(strings.ToLower(cause.Error()), "too many authentication") {
		advice = "the server allows no more tries, so name the key with --private-key, or set IdentitiesOnly=yes"
	}
	return fmt.Errorf("login as %v refused: %s; %s", l.endpoint, strings.Join(parts, "; "), advice)
}
