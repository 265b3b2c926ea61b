package remote

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/etcdspray/etcdspray/internal/text"
)

const passphraseTries = 3

// identity is a private key, or just the public half of one that an agent holds.
type identity struct {
	name      string
	public    ssh.PublicKey // nil for an encrypted PEM key with no .pub file
	plain     ssh.Signer    // nil unless the key is readable as it is
	encrypted []byte
	unusable  error // why only an agent can sign with it

	mu       sync.Mutex // held while the user is asked, so that all hosts share one answer
	unlocked ssh.Signer
	gaveUp   error
}

func readIdentity(path string) (*identity, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	id := parseIdentity(path, data)
	if id.public == nil {
		id.public, _ = readPublicKey(strings.TrimSuffix(path, ".pub") + ".pub") // it is optional
	}
	return id, nil
}

func parseIdentity(name string, data []byte) *identity {
	decoded, err := text.Decode(data)
	if err != nil {
		return &identity{name: name, unusable: fmt.Errorf("%s is not a private key in OpenSSH or PEM format: %w", name, err)}
	}
	data = []byte(decoded)
	signer, err := ssh.ParsePrivateKey(data)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		return &identity{name: name, public: locked.PublicKey, encrypted: data}
	}
	if err != nil {
		return &identity{name: name, unusable: fmt.Errorf("%s is not a private key that can be used without ssh-agent (%w)", name, err)}
	}
	return &identity{name: name, public: signer.PublicKey(), plain: signer}
}

func readPublicKey(path string) (ssh.PublicKey, error) {
	content, err := readText(path)
	if err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// unlock decrypts the key with the configured passphrase, or else with one from the user.
func (id *identity) unlock(l *login) (ssh.Signer, error) {
	defer l.pause()()
	id.mu.Lock()
	defer id.mu.Unlock()
	if id.unlocked != nil || id.gaveUp != nil {
		return id.unlocked, id.gaveUp
	}
	if passphrase := l.credentials.passphrase; passphrase != "" {
		err := id.decrypt(passphrase)
		return id.unlocked, err
	}
	if !l.canAsk() {
		return nil, fmt.Errorf("%s needs a passphrase and there is no terminal to ask on; load it with ssh-add", id.name)
	}
	for range passphraseTries {
		passphrase, err := l.ask(fmt.Sprintf("Passphrase for %s: ", id.name), false)
		if err != nil {
			return nil, err
		}
		if id.gaveUp = id.decrypt(passphrase); id.gaveUp == nil || passphrase == "" {
			break
		}
	}
	return id.unlocked, id.gaveUp
}

func (id *identity) decrypt(passphrase string) (err error) {
	id.unlocked, err = ssh.ParsePrivateKeyWithPassphrase(id.encrypted, []byte(passphrase))
	switch {
	case err == nil:
		return nil
	case passphrase == "" || errors.Is(err, x509.IncorrectPasswordError):
		return fmt.Errorf("the passphrase for %s is wrong", id.name)
	}
	return fmt.Errorf("cannot decrypt %s (%w); load it with ssh-add", id.name, err)
}

// lockedSigner puts off decryption until the server has said that it accepts the public key.
type lockedSigner struct {
	id    *identity
	login *login
}

func (s lockedSigner) PublicKey() ssh.PublicKey { return s.id.public }

func (s lockedSigner) Sign(rand io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(rand, data, "")
}

func (s lockedSigner) SignWithAlgorithm(rand io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := s.id.unlock(s.login)
	if err != nil {
		return nil, s.login.note(err)
	}
	if chooser, ok := signer.(ssh.AlgorithmSigner); ok {
		return chooser.SignWithAlgorithm(rand, data, algorithm)
	}
	return signer.Sign(rand, data)
}

// agentKeys lists an agent's keys. All logins share one connection to it.
func (d *Dialer) agentKeys(socket string) ([]ssh.Signer, error) {
	if socket == "" {
		return nil, nil
	}
	return d.agents.get(socket, func() ([]ssh.Signer, error) {
		conn, err := new(net.Dialer).DialContext(d.life, "unix", socket)
		if err != nil {
			return nil, err
		}
		d.onClose(conn)
		return agent.NewClient(conn).Signers()
	})
}
