package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	xknownhosts "golang.org/x/crypto/ssh/knownhosts"
)

// hostKeyPolicy is a value of StrictHostKeyChecking.
type hostKeyPolicy string

const (
	policyAsk       hostKeyPolicy = "ask"
	policyAcceptNew hostKeyPolicy = "accept-new"
	policyOff       hostKeyPolicy = "no"
)

// trust says how a host's key is judged.
type trust struct {
	policy                 hostKeyPolicy
	address                string // host:port, as looked up
	userFiles, globalFiles []string
	hash                   bool
	algorithms             []string
}

// knownHosts holds the known_hosts files, each set read once, and the keys accepted since.
type knownHosts struct {
	files memo[string, *knownhosts.HostKeyDB]

	mu       sync.Mutex // held while the user is asked, so that no host is asked about twice
	accepted map[string]ssh.PublicKey
}

func (k *knownHosts) load(t trust) (*knownhosts.HostKeyDB, error) {
	paths := slices.Concat(t.userFiles, t.globalFiles)
	return k.files.get(strings.Join(paths, "\x00"), func() (*knownhosts.HostKeyDB, error) {
		return knownhosts.NewDB(slices.DeleteFunc(paths, func(path string) bool {
			_, err := os.Stat(path)
			return err != nil
		})...)
	})
}

// offeredAlgorithms prefers what can be verified. Otherwise a host
// with several keys would show a new one, and seem to have changed.
func (t trust) offeredAlgorithms(db *knownhosts.HostKeyDB) []string {
	hasAuthority := slices.ContainsFunc(db.HostKeys(t.address), func(key knownhosts.PublicKey) bool { return key.Cert })
	known := db.HostKeyAlgorithms(t.address)
	var certified, recorded, rest []string
	for _, algorithm := range t.algorithms {
		switch isCertificate := strings.Contains(algorithm, "-cert-"); {
		case isCertificate && hasAuthority:
			certified = append(certified, algorithm)
		case !isCertificate && slices.Contains(known, algorithm):
			recorded = append(recorded, algorithm)
		default:
			rest = append(rest, algorithm)
		}
	}
	return slices.Concat(certified, recorded, rest)
}

// verifyHost judges the key that the server has shown.
func (l *login) verifyHost(db *knownhosts.HostKeyDB, key ssh.PublicKey) error {
	t := l.trust
	check := func(key ssh.PublicKey) error { return db.HostKeyCallback()(t.address, &net.TCPAddr{}, key) }
	err := check(key)
	if certificate, ok := key.(*ssh.Certificate); ok && err != nil { // the plain key may be known
		key = certificate.Key
		err = check(key)
	}
	if revoked, ok := errors.AsType[*xknownhosts.RevokedError](err); ok {
		return fmt.Errorf("the host key of %s is marked as revoked in %s:%d; give the host a new key",
			t.name(), revoked.Revoked.Filename, revoked.Revoked.Line)
	}
	mismatch, ok := errors.AsType[*xknownhosts.KeyError](err)
	if !ok {
		return err
	}
	recorded, changed := recordedKey(db.HostKeys(t.address), mismatch.Want)
	switch {
	case t.policy == policyOff:
		l.hostChanged = changed
		return nil
	case changed:
		return fmt.Errorf("the host key of %s has changed: it is now %s, which does not match %s:%d; "+
			"if the host was reinstalled, run: ssh-keygen -f %s -R %s",
			t.name(), fingerprint(key), recorded.Filename, recorded.Line, Quote(recorded.Filename), Quote(t.name()))
	}
	return l.acceptHost(key)
}

// recordedKey finds a line that holds a key of the host itself, rather than of an authority.
func recordedKey(keys []knownhosts.PublicKey, lines []xknownhosts.KnownKey) (xknownhosts.KnownKey, bool) {
	for _, line := range lines {
		if slices.ContainsFunc(keys, func(key knownhosts.PublicKey) bool { return !key.Cert && sameKey(key, line.Key) }) {
			return line, true
		}
	}
	return xknownhosts.KnownKey{}, false
}

// acceptHost deals with a key that no file knows.
func (l *login) acceptHost(key ssh.PublicKey) error {
	defer l.pause()()
	t, known := l.trust, &l.dialer.knownHosts
	known.mu.Lock()
	defer known.mu.Unlock()

	id := l.path() + " " + t.address
	if earlier, ok := known.accepted[id]; ok {
		if !sameKey(earlier, key) {
			return fmt.Errorf("the host key of %s has changed during this run: it was %s and is now %s",
				t.name(), fingerprint(earlier), fingerprint(key))
		}
		return nil
	}
	if t.policy != policyAcceptNew {
		if err := l.confirmHost(key); err != nil {
			return err
		}
	}
	known.accepted[id] = key
	if err := t.record(key); err != nil {
		l.dialer.warn(fmt.Sprintf("cannot record the host key of %s: %v", t.name(), err))
	}
	return nil
}

func (l *login) confirmHost(key ssh.PublicKey) error {
	name := l.trust.name()
	if l.trust.policy != policyAsk || !l.canAsk() {
		return fmt.Errorf("the host key of %s is not known; if %s is right, %s", name, fingerprint(key), l.trustAdvice(key))
	}
	answer, err := l.ask(fmt.Sprintf("The host key of %s is not known: %s. Trust it? (yes/no) ", name, fingerprint(key)), true)
	if err != nil {
		return err
	}
	if answer = strings.TrimSpace(answer); !strings.EqualFold(answer, "yes") && answer != ssh.FingerprintSHA256(key) {
		return fmt.Errorf("the host key of %s was not accepted", name)
	}
	return nil
}

func (l *login) trustAdvice(key ssh.PublicKey) string {
	const acceptAll = "pass --ssh-extra-args '-o StrictHostKeyChecking=accept-new' to trust every new host"
	t := l.trust
	if len(t.userFiles) == 0 || t.userFiles[0] == os.DevNull {
		return "remove the UserKnownHostsFile option, which leaves nowhere to record it, or " + acceptAll
	}
	source := fmt.Sprintf("ssh-keyscan -p %d %s", l.port, Quote(l.host))
	if l.via != nil || l.proxyCommand != "" || t.address != l.address() { // out of ssh-keyscan's reach
		source = "echo " + Quote(knownHostsLine(t.name(), key))
	}
	return fmt.Sprintf("run: %s >> %s (or %s)", source, Quote(t.userFiles[0]), acceptAll)
}

// name is the host as known_hosts spells it.
func (t trust) name() string { return xknownhosts.Normalize(t.address) }

func (t trust) record(key ssh.PublicKey) error {
	if len(t.userFiles) == 0 {
		return nil
	}
	path, name := t.userFiles[0], t.name()
	if t.hash {
		name = xknownhosts.HashHostname(name)
	}
	line := knownHostsLine(name, key) + "\n"
	if old, _ := os.ReadFile(path); len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return cmp.Or(err, file.Close())
}

func knownHostsLine(name string, key ssh.PublicKey) string {
	return name + " " + string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(key)))
}

func fingerprint(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }
