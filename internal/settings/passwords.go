package settings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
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
	var password secret
	var err error
	switch {
	case s.asks(ask):
		password.text, err = s.prompt(question)
	case s.values[file].text != "":
		source = s.values[file]
		password, err = readSecret(source.path())
	}
	if err := cmp.Or(err, password.notText); err != nil {
		return "", source.errorf("%w", err)
	}
	return password.text, nil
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

// A secret is a password from a file, a script or a prompt.
type secret struct {
	text string // decoded
	raw  string // as Ansible reads it: with the byte order mark, if there is one
	// notText is why the bytes could not be decoded. A vault password may be any bytes, so text is then the same as raw.
	notText error
}

// readSecret reads a password from a file, from what an executable file prints, or from stdin for "-".
func readSecret(path string, args ...string) (secret, error) {
	var data []byte
	var err error
	padding := " \t\r\n\v\f"
	switch {
	case path == "-":
		data, err = readSmallFile(os.Stdin.Name())
	case isExecutable(path):
		data, err = runScript(path, args)
		padding = "\r\n"
	default:
		data, err = readSmallFile(path)
	}
	if err != nil {
		return secret{}, err
	}
	decoded, notText := decode(path, data)
	if notText != nil {
		decoded = string(data)
	}
	found := secret{text: strings.Trim(decoded, padding), raw: strings.Trim(string(data), padding), notText: notText}
	if found.text == "" {
		return secret{}, fmt.Errorf("%s gives an empty password; put the password on its first line", path)
	}
	return found, nil
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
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
