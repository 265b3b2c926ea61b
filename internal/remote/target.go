// Package remote runs shell scripts, writes files and opens TCP connections on hosts,
// over SSH or on this machine.
package remote

import (
	"strings"
	"time"
)

// DefaultTimeout bounds a login when neither the Target nor an SSH option does.
const DefaultTimeout = 10 * time.Second

// Target says how to reach and log in to one host. As with ssh, the first source that sets
// something wins: Args, then the fields, then ExtraArgs, then the SSH configuration files.
type Target struct {
	Name  string // in the inventory, and in errors
	Local bool   // this machine: only Name, Timeout and Become apply

	Host    string // an address or an alias from the SSH configuration; empty means Name
	Port    int
	User    string
	Timeout time.Duration

	Password      string
	KeyFile       string
	Key           string // a private key itself
	KeyPassphrase string

	SkipHostKeyCheck bool
	Args, ExtraArgs  []string // arguments for ssh
	Jump             *Target  // used unless the arguments name a proxy

	Become Become
}

// String keeps the secrets out of anything that prints a Target.
func (t Target) String() string { return t.Name }

// Quote returns s as one shell word.
func Quote(s string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,+@"
	if s != "" && strings.Trim(s, plain) == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
