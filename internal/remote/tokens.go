package remote

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
)

// account is the user who runs this program.
type account struct{ name, home string }

func currentAccount() account {
	u, err := user.Current()
	if err != nil { // a container's user may have no entry
		u = &user.User{Username: os.Getenv("USER")}
	}
	return account{name: u.Username, home: cmp.Or(os.Getenv("HOME"), u.HomeDir)}
}

// ExpandHome replaces a leading ~ with $HOME, and ~name with that user's home.
func ExpandHome(path string) string { return currentAccount().expandHome(path) }

func (a account) expandHome(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	name, tilde := strings.CutPrefix(first, "~")
	if !tilde {
		return path
	}
	if name == "" {
		return filepath.Join(a.home, rest)
	}
	if u, err := user.Lookup(name); err == nil {
		return filepath.Join(u.HomeDir, rest)
	}
	return path
}

// expandPath expands ~, ${VARIABLE} and the % tokens.
func (r *resolver) expandPath(o option, path string) string {
	path = r.expandTokens(o, path)
	if strings.Contains(path, "${") {
		path = os.ExpandEnv(path)
	}
	return r.dialer.self.expandHome(path)
}

// expandCommand expands the % tokens in a command for the local shell. A command may put them
// inside quotes of its own, so values are not quoted: those that would need it are refused.
func (r *resolver) expandCommand(o option, command string) string {
	for _, value := range []string{r.alias, r.hostName(), r.user(), r.text("hostkeyalias", "")} {
		if strings.ContainsAny(value, "'\"`$;&<>|(){}\n") || strings.HasPrefix(value, "-") {
			r.fail(o, "%q cannot be put into a shell command; check the host's address and user", value)
		}
	}
	return r.expandTokens(o, command)
}

func (r *resolver) expandTokens(o option, text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		token := after[:min(1, len(after))]
		value, ok := r.token(token)
		if !ok {
			r.fail(o, "unknown token %%%s; write %%%% for a percent sign", token)
		}
		out.WriteString(value)
		text = after[len(token):]
	}
}

func (r *resolver) token(letter string) (string, bool) {
	switch letter {
	case "%":
		return "%", true
	case "h":
		return r.hostName(), true
	case "n":
		return r.alias, true
	case "k":
		return r.text("hostkeyalias", r.alias), true
	case "p":
		return r.text("port", "22"), true
	case "r":
		return r.user(), true
	case "u":
		return r.dialer.self.name, true
	case "d":
		return r.dialer.self.home, true
	case "i":
		return strconv.Itoa(os.Getuid()), true
	case "l", "L":
		name, err := os.Hostname()
		if letter == "L" {
			name, _, _ = strings.Cut(name, ".")
		}
		return name, err == nil
	}
	return "", false
}
