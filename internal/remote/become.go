package remote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	rootUser   = "root"
	sudoPrompt = "[etcdspray-password]"
)

// Become says how scripts get the rights they need. With no Method they run as the login user.
type Become struct {
	Method   string   // sudo, su or doas
	User     string   // empty means root
	Program  []string // replaces the method's own, as in "sudo su -"
	Flags    []string
	Password string
}

// String keeps the password out of anything that prints a Become.
func (b Become) String() string { return b.Method }

// Check reports settings that cannot work on any host.
func (b Become) Check() error {
	switch {
	case !slices.Contains([]string{"", "sudo", "su", "doas"}, b.Method):
		return fmt.Errorf("%w another user with %q: set ansible_become_method to sudo, su or doas, or log in as root", ErrBecome, b.Method)
	case strings.ContainsAny(b.Password, "\r\n"):
		return fmt.Errorf("%w another user: the password has a line break; in YAML, write |- instead of |", ErrBecome)
	}
	return nil
}

// from returns what is left to do for someone who has logged in as the given user.
func (b Become) from(login string) Become {
	b.User = cmp.Or(b.User, rootUser)
	if b.Method == "" || b.User == login {
		return Become{}
	}
	return b
}

// wrap returns a command line that runs the program as the become user.
func (b Become) wrap(program ...string) string {
	words := slices.Clone(b.Program)
	if len(words) == 0 {
		words = []string{b.Method}
	}
	switch b.Method {
	case "sudo":
		words = slices.Concat(words, b.sudoFlags(), []string{"-u", b.User}, program)
	case "doas":
		words = slices.Concat(words, b.Flags, []string{"-n", "-u", b.User}, program)
	case "su":
		words = slices.Concat(words, b.Flags, []string{b.User, "-c", quoteAll(program)})
	default:
		return quoteAll(append([]string{"exec"}, program...))
	}
	// The prompt and the refusals are recognized by their English words.
	return "env LC_ALL=C " + quoteAll(words)
}

func (b Become) sudoFlags() []string {
	if b.Password == "" {
		return append([]string{"-H", "-n"}, b.Flags...)
	}
	// The env of Rust's coreutils takes -S for its own, even after the program's name.
	flags := []string{"-H", "--stdin", "-p", sudoPrompt}
	for _, flag := range b.Flags { // without -n, which would forbid the prompt
		if strings.HasPrefix(flag, "-") && strings.Trim(flag[1:], "EHPSikns") == "" {
			flag = strings.ReplaceAll(flag, "n", "")
		}
		if flag != "-" && flag != "--non-interactive" {
			flags = append(flags, flag)
		}
	}
	return flags
}

// prompt is what the method writes to stderr when it wants the password.
func (b Become) prompt() string {
	return map[string]string{"sudo": sudoPrompt, "su": "Password:"}[b.Method]
}

const passwordAdvice = "give it with -K or ansible_become_password"

func (b Become) errorf(format string, args ...any) error {
	return fmt.Errorf("%w %s with %s: %s", ErrBecome, b.User, b.Method, fmt.Sprintf(format, args...))
}

// refusal explains why the method ended without starting our shell.
func (b Become) refusal(status int, output string) error {
	printed := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(output), phrase) })
	}
	wantsPassword := printed("password is required", "authentication is required", "authentication required", "authorization required")
	switch {
	case status == 127 || printed("command not found"):
		return b.errorf("it is not installed (%s); install it, set ansible_become_method, or log in as root", output)
	case printed("must have a tty"):
		return b.errorf(`sudoers has requiretty; add "Defaults:USER !requiretty" for the login user, as Ansible's pipelining needs too`)
	case wantsPassword && b.Method == "doas":
		return b.errorf("doas takes a password only from a terminal; permit the login user with nopass, or use sudo")
	case wantsPassword:
		return b.errorf("a password is needed; %s", passwordAdvice)
	}
	cause := cmp.Or(strings.TrimSuffix(output, "."), fmt.Sprint("exit status ", status))
	return b.errorf("%s; let the login user run any command as %s, or log in as %[2]s", cause, b.User)
}
