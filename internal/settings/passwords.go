package settings

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/etcdspray/etcdspray/inventory"
)

func (s *Settings) asks(name string) bool {
	on, _ := s.values[name].boolean(false) // Load has checked it
	return on
}

func (s *Settings) readPassword() (string, error) {
	return s.askOrRead(askPassword, passwordFile, "SSH password: ")
}

func (s *Settings) readBecomePassword() (string, error) {
	if !s.asks(askBecomePassword) || !s.asks(askPassword) {
		return s.askOrRead(askBecomePassword, becomePasswordFile, "BECOME password: ")
	}
	login, err := s.password()
	if err != nil {
		return "", err
	}
	own, err := s.askOrRead(askBecomePassword, becomePasswordFile, "BECOME password (empty for the SSH password): ")
	return cmp.Or(own, login), err
}

func (s *Settings) askOrRead(ask, file, question string) (string, error) {
	source := s.values[ask]
	var secret string
	var err error
	switch {
	case s.asks(ask):
		secret, err = s.prompt(question)
	case s.values[file].text != "":
		source = s.values[file]
		secret, err = readSecret(source.path())
		secret = strings.TrimPrefix(secret, bom)
	}
	if err != nil {
		return "", source.errorf("%w", err)
	}
	return secret, nil
}

// prompt asks on the terminal or, without one, takes a line from stdin.
func (s *Settings) prompt(question string) (string, error) {
	s.prompting.Lock()
	defer s.prompting.Unlock()
	if s.Ask != nil {
		return s.Ask(context.Background(), question, false)
	}
	line, err := readLine(os.Stdin)
	if err != nil {
		return "", errors.New("there is no terminal to ask on and no line on stdin; use a password file")
	}
	return line, nil
}

// readSecret reads a password from a file, from what an executable file prints, or from stdin for "-".
func readSecret(path string, args ...string) (string, error) {
	var data []byte
	var err error
	switch info, statErr := os.Stat(path); {
	case path == "-":
		data, err = readSmallFile(os.Stdin.Name())
		data = bytes.TrimSpace(data)
	case statErr == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0:
		data, err = runScript(path, args)
		data = bytes.Trim(data, "\r\n")
	default:
		data, err = readSmallFile(path)
		data = bytes.Trim(data, " \t\r\n\v\f")
	}
	switch {
	case err != nil:
		return "", err
	case len(data) == 0:
		return "", fmt.Errorf("%s gives an empty password", path)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return "", fmt.Errorf("%s is in UTF-16; save it as UTF-8", path)
	}
	return string(data), nil
}

func runScript(path string, args []string) ([]byte, error) {
	absolute, err := filepath.Abs(path) // never from PATH
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(absolute, args...)
	cmd.Stdin, cmd.Stderr = os.Stdin, os.Stderr // it may prompt
	output, err := cmd.Output()
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return nil, fmt.Errorf("%s is executable but not a program; if it holds the password itself, run: chmod -x %[1]s", path)
	case errors.Is(err, syscall.ENOENT):
		return nil, fmt.Errorf("the script %s cannot start; check its #! line, also for a Windows line ending", path)
	case err != nil:
		return nil, fmt.Errorf("the script %s failed: %w", path, err)
	}
	return output, nil
}

// vaultSource is a label and a file, a script or the word prompt.
type vaultSource struct {
	label, place string
	origin       value
}

// vaultSources lists the sources in Ansible's order.
func (s *Settings) vaultSources() []vaultSource {
	var sources []vaultSource
	addIDs := func(origin value, ids []string) {
		for _, id := range ids {
			label, place, labelled := strings.Cut(id, "@")
			if !labelled {
				label, place = "", id
			}
			sources = append(sources, vaultSource{label, expandPath(place), origin})
		}
	}
	addIDs(s.values[vaultIdentityList], s.values[vaultIdentityList].list())
	addIDs(value{spelling: "--" + vaultIDs}, s.lists[vaultIDs])
	for _, file := range s.lists[vaultFiles] {
		sources = append(sources, vaultSource{place: expandPath(file), origin: value{spelling: "--" + vaultFiles}})
	}
	if v := s.values[vaultDefaultFile]; v.text != "" {
		sources = append(sources, vaultSource{place: v.path(), origin: v})
	}
	if s.asks(askVaultPassword) {
		sources = append(sources, vaultSource{place: "prompt", origin: s.values[askVaultPassword]})
	}
	return sources
}

// readVaultSecrets fails only if no source gives a password: few people hold all of a team's.
func (s *Settings) readVaultSecrets() ([]inventory.VaultSecret, error) {
	var secrets []inventory.VaultSecret
	var failures []error
	for _, source := range s.vaultSources() {
		id := cmp.Or(source.label, s.values[vaultDefaultID].text, "default")
		secret, err := s.readVaultSecret(source, id)
		if errors.Is(err, context.Canceled) {
			return nil, err
		}
		if err != nil {
			failures = append(failures, source.origin.errorf("%w", err))
			continue
		}
		// Ansible takes a byte order mark for part of the password, so a vault may need either.
		for _, candidate := range slices.Compact([]string{secret, strings.TrimPrefix(secret, bom)}) {
			secrets = append(secrets, inventory.VaultSecret{ID: id, Password: []byte(candidate)})
		}
	}
	if len(secrets) == 0 {
		return nil, errors.Join(failures...)
	}
	for _, failure := range failures {
		s.Warn(failure.Error())
	}
	return secrets, nil
}

func (s *Settings) readVaultSecret(source vaultSource, id string) (string, error) {
	if source.place != "prompt" && source.place != "prompt_ask_vault_pass" {
		if name := strings.TrimSuffix(source.place, filepath.Ext(source.place)); strings.HasSuffix(name, "-client") {
			return readSecret(source.place, "--vault-id", id)
		}
		return readSecret(source.place)
	}
	question := "Vault password: "
	if source.label != "" {
		question = fmt.Sprintf("Vault password (%s): ", source.label)
	}
	answer, err := s.prompt(question)
	if answer = strings.TrimSpace(answer); err == nil && answer == "" {
		err = errors.New("the password is empty")
	}
	return answer, err
}
