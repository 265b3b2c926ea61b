package remote

import (
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

func (r *resolver) transportAlgorithms() ssh.Config {
	good, weak := ssh.SupportedAlgorithms(), ssh.InsecureAlgorithms()
	return ssh.Config{
		Ciphers: r.algorithms("ciphers", good.Ciphers, weak.Ciphers),
		MACs:    r.algorithms("macs", good.MACs, weak.MACs),
		// The library adds the old name of Curve25519 itself, but does not list it.
		KeyExchanges: r.algorithms("kexalgorithms", good.KeyExchanges, append(weak.KeyExchanges, "curve25519-sha256@libssh.org")),
	}
}

func (r *resolver) hostKeyAlgorithms() []string {
	// Ed25519 comes first, as in ssh, so that both show the user the same fingerprint.
	good := unique(append([]string{ssh.CertAlgoED25519v01, ssh.KeyAlgoED25519}, ssh.SupportedAlgorithms().HostKeys...))
	return r.algorithms("hostkeyalgorithms", good, ssh.InsecureAlgorithms().HostKeys)
}

// algorithms applies a list that replaces the defaults or, after +, - or ^, edits them.
func (r *resolver) algorithms(key string, defaults, others []string) []string {
	o, ok := r.first(key)
	if !ok {
		return defaults
	}
	var named []string
	for pattern := range strings.SplitSeq(strings.TrimLeft(o.value(), "+-^"), ",") {
		for _, name := range slices.Concat(defaults, others) {
			if matchesList([]string{pattern}, name) {
				named = append(named, name)
			}
		}
	}
	list := named
	switch {
	case strings.HasPrefix(o.value(), "+"):
		list = slices.Concat(defaults, named)
	case strings.HasPrefix(o.value(), "^"):
		list = slices.Concat(named, defaults)
	case strings.HasPrefix(o.value(), "-"):
		list = slices.DeleteFunc(slices.Clone(defaults), func(name string) bool { return slices.Contains(named, name) })
	}
	if len(list) == 0 {
		r.fail(o, "this leaves no algorithm that the built-in SSH client supports; use one of %s", strings.Join(defaults, ","))
	}
	return unique(list)
}
