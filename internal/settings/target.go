package settings

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/inventory"
)

// bastionHost is the name that makes a host the way to all others in Kubespray.
const bastionHost = "bastion"

// Target says how to reach and log in to a host. Its variables override every other setting.
// The first call that needs a password from -k or -K asks for it.
func (s *Settings) Target(inv *inventory.Inventory, vars *inventory.Resolver, host string) (remote.Target, error) {
	r := &hostReader{Settings: s, inv: inv, vars: vars, host: host}
	t := r.target()
	if len(r.errs) > 0 {
		return remote.Target{}, r.errs[0]
	}
	return t, nil
}

// hostReader reads one host's settings, and keeps the errors.
type hostReader struct {
	*Settings
	inv  *inventory.Inventory
	vars *inventory.Resolver
	host string
	errs []error
	// checking leaves secrets alone, and goes on after an error.
	checking bool
}

func (r *hostReader) target() remote.Target {
	t := r.login()
	// In Kubespray the bastion is only the default of ansible_ssh_common_args.
	if !t.Local && r.host != bastionHost && !r.get(sshCommonArgs).variable && r.inv.HostPosition(bastionHost).File != "" {
		t.Jump = r.bastion(t)
	}
	t.Become = r.become()
	return t
}

func (r *hostReader) note(err error) {
	if err != nil {
		r.errs = append(r.errs, err)
	}
}

// get asks only for variables that the inventory defines, since
// any other ansible_* name would be taken for a fact of the host.
func (r *hostReader) get(name string) value {
	for _, variable := range r.variables[name] {
		definitions := r.inv.DefinitionsOf(r.host, variable)
		if len(definitions) == 0 || len(r.errs) > 0 && !r.checking {
			continue
		}
		if r.checking && r.needsVaultOrLookup(variable, map[string]bool{}) {
			return value{variable: true}
		}
		found, _, err := r.vars.Lookup(r.host, variable)
		if r.note(err); found.Data == nil {
			continue
		}
		v := value{spelling: variable, pos: definitions[len(definitions)-1].Pos, variable: true, secret: found.Secret}
		if v.text, err = scalarText(found.Data); err != nil {
			r.note(v.errorf("%w", err))
		}
		return v
	}
	return r.values[name]
}

func (r *hostReader) number(name string, least, most int) int {
	n, err := r.get(name).number(0, least, most)
	r.note(err)
	return n
}

func (r *hostReader) enabled(name string) bool {
	on, err := r.get(name).boolean(true)
	r.note(err)
	return on
}

func (r *hostReader) words(v value) []string {
	words, err := v.words()
	r.note(err)
	return words
}

// secret prefers a variable, then a prompt or password file, then the environment and ansible.cfg.
func (r *hostReader) secret(name string, given func() (string, error)) string {
	v := r.get(name)
	if v.variable || r.checking || len(r.errs) > 0 {
		return v.text
	}
	text, err := given()
	r.note(err)
	return cmp.Or(text, v.text)
}

// pluginName drops the collection from a name such as ansible.builtin.ssh.
func pluginName(v value, fallback string) string {
	return cmp.Or(v.text[strings.LastIndex(v.text, ".")+1:], fallback)
}

func (r *hostReader) login() remote.Target {
	t := remote.Target{Name: r.host, Timeout: time.Duration(r.number(timeout, 1, maxTimeout)) * time.Second}
	switch v := r.get(connection); pluginName(v, "ssh") {
	case "local":
		t.Local = true
		return t
	case "ssh", "smart", "paramiko", "paramiko_ssh", "libssh":
	default:
		r.note(v.errorf("%v is not supported; use ssh or local", v))
	}
	r.refuseOtherClients()
	t.Host = strings.TrimSpace(r.get(address).text)
	t.Port = r.number(port, 1, math.MaxUint16)
	t.User = r.get(remoteUser).text
	t.KeyFile = r.get(keyFile).path()
	t.Key, t.KeyPassphrase = r.get(keyText).text, r.get(keyPassphrase).text
	t.SkipHostKeyCheck = !r.enabled(hostKeyChecking)
	t.Args, t.ExtraArgs = r.args(sshArgs), append(r.args(sshCommonArgs), r.args(sshExtraArgs)...)
	if n := r.number(retries, 0, math.MaxInt16); n > 0 {
		t.ExtraArgs = append(t.ExtraArgs, fmt.Sprint("-oConnectionAttempts=", n+1))
	}
	t.Password = r.secret(password, r.password)
	return t
}

func (r *hostReader) refuseOtherClients() {
	if v := r.get(sshExecutable); v.text != "" && filepath.Base(v.text) != "ssh" {
		r.note(v.errorf("%v cannot be used, because the SSH client is built in; remove this setting, or use a ProxyCommand", v))
	}
	if v := r.get(pkcs11Provider); v.text != "" {
		r.note(v.errorf("PKCS#11 providers are not supported; remove this setting and load the token with ssh-add -s"))
	}
}

func (r *hostReader) args(name string) []string {
	v := r.get(name)
	args := r.words(v)
	if err := remote.CheckArgs(args); err != nil && v.secret {
		r.note(v.errorf("%v holds an argument that is not supported; remove that argument", v))
	} else if err != nil {
		r.note(v.errorf("%w", err))
	}
	return args
}

// bastion returns the jump host for t. Unless it has a key of its own, it gets that of t, as in Kubespray.
func (r *hostReader) bastion(t remote.Target) *remote.Target {
	reader := *r
	reader.host = bastionHost
	jump := reader.login()
	if r.errs = reader.errs; jump.Local {
		return nil
	}
	if jump.KeyFile == "" && jump.Key == "" {
		jump.KeyFile, jump.Key, jump.KeyPassphrase = t.KeyFile, t.Key, t.KeyPassphrase
	}
	return &jump
}

func (r *hostReader) become() remote.Become {
	if !r.enabled(become) {
		return remote.Become{}
	}
	v := r.get(becomeMethod)
	b := remote.Become{Method: pluginName(v, "sudo")}
	if err := b.Check(); err != nil {
		r.note(v.errorf("%w", err))
	}
	b.User = r.get(forMethod(becomeUser, b.Method)).text
	b.Program = r.words(r.get(forMethod(becomeExe, b.Method)))
	b.Flags = r.words(r.get(forMethod(becomeFlags, b.Method)))
	b.Password = r.secret(forMethod(becomePassword, b.Method), r.becomePassword)
	return b
}
