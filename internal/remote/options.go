package remote

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// option is one keyword of ssh_config(5) with its value.
type option struct {
	name   string   // as written
	key    string   // in lower case, and in today's spelling
	text   string   // the value as written, for the keywords that take a command
	words  []string // never empty
	origin string   // file:line; empty for an argument
}

func newOption(name, value string) option {
	return option{name: name, key: strings.ToLower(name), text: value, words: []string{value}}
}

// parseOption reads "Keyword value" or "Keyword=value".
func parseOption(line, origin string) (option, error) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line+" ", " \t=")
	o := option{name: line[:end], key: canonicalKey(line[:end]), origin: origin}
	o.text = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line[end:]), "="))
	words, closed := splitWords(o.text)
	switch {
	case !closed:
		return o, o.errorf("a quote is not closed; add the closing quote")
	case len(words) == 0:
		return o, o.errorf("the value is missing; put one after the option")
	}
	o.words = words
	return o, nil
}

func canonicalKey(name string) string {
	switch key := strings.ToLower(name); key {
	case "challengeresponseauthentication":
		return "kbdinteractiveauthentication"
	case "pubkeyacceptedkeytypes":
		return "pubkeyacceptedalgorithms"
	default:
		return key
	}
}

// splitWords splits a value as ssh does: quotes group, and a word that starts with # ends it.
func splitWords(text string) (words []string, closed bool) {
	var word []byte
	var quote byte
	started := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (strings.IndexByte(`'"\`, text[i+1]) >= 0 || quote == 0 && text[i+1] == ' '):
			i++
			word, started = append(word, text[i]), true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, started = c, true
		case quote == 0 && (c == ' ' || c == '\t'):
			if started {
				words = append(words, string(word))
			}
			word, started = word[:0], false
		case c == '#' && !started:
			return words, true
		default:
			word, started = append(word, c), true
		}
	}
	if started {
		words = append(words, string(word))
	}
	return words, quote == 0
}

func (o option) value() string { return o.words[0] }

func (o option) isOff() bool {
	return slices.Contains([]string{"no", "false", "off", "none"}, strings.ToLower(o.value()))
}

func (o option) String() string {
	if o.origin == "" {
		return "ssh option " + o.name
	}
	return o.origin + ": " + o.name
}

func (o option) errorf(format string, args ...any) error {
	return fmt.Errorf("%v: %w", o, fmt.Errorf(format, args...))
}

// support says what becomes of an option.
type support int

const (
	unknown     support = iota
	honoured            // see endpoint
	irrelevant          // concerns only ssh's own process, terminal or multiplexing
	omitted             // an error as an argument; in a file, which other programs share, it is passed over
	unsupported         // always an error: passing over it could reach or trust the wrong host
)

func (o option) support() support {
	switch o.key {
	case "addressfamily", "batchmode", "bindaddress", "certificatefile", "ciphers", "connectionattempts",
		"connecttimeout", "forwardagent", "globalknownhostsfile", "hashknownhosts", "hostkeyalgorithms",
		"hostkeyalias", "hostname", "identitiesonly", "identityagent", "identityfile",
		"kbdinteractiveauthentication", "kexalgorithms", "macs", "nohostauthenticationforlocalhost",
		"passwordauthentication", "port", "preferredauthentications", "proxycommand", "proxyjump",
		"pubkeyauthentication", "serveralivecountmax", "serveraliveinterval", "stricthostkeychecking",
		"tag", "user", "userknownhostsfile":
		return honoured
	case "addkeystoagent", "canonicalizefallbacklocal", "canonicalizehostname", "canonicalizemaxdots",
		"channeltimeout", "checkhostip", "clearallforwardings", "compression", "compressionlevel",
		"controlmaster", "controlpath", "controlpersist", "enableescapecommandline", "enablesshkeysign",
		"escapechar", "exitonforwardfailure", "fingerprinthash", "forwardx11", "forwardx11timeout",
		"forwardx11trusted", "gatewayports", "gssapidelegatecredentials", "gssapikexalgorithms",
		"gssapitrustdns", "ignoreunknown", "ipqos", "kbdinteractivedevices", "loglevel", "logverbose",
		"numberofpasswordprompts", "obscurekeystroketiming", "permitlocalcommand", "protocol", "rekeylimit",
		"requesttty", "sendenv", "streamlocalbindmask", "streamlocalbindunlink", "syslogfacility",
		"tcpkeepalive", "updatehostkeys", "usekeychain", "useroaming", "visualhostkey", "warnweakcrypto",
		"xauthlocation":
		return irrelevant
	case "pubkeyacceptedalgorithms":
		if strings.HasPrefix(o.value(), "+") { // every algorithm is on offer already
			return irrelevant
		}
		return omitted
	case "casignaturealgorithms", "dynamicforward", "gssapiauthentication", "gssapikeyexchange",
		"hostbasedauthentication", "knownhostscommand", "localcommand", "localforward", "pkcs11provider",
		"remotecommand", "remoteforward", "requiredrsasize", "securitykeyprovider", "setenv", "tunnel",
		"verifyhostkeydns":
		return o.unlessOff(omitted)
	case "bindinterface", "canonicaldomains", "canonicalizepermittedcnames", "proxyusefdpass", "revokedhostkeys":
		return o.unlessOff(unsupported)
	}
	return unknown
}

func (o option) unlessOff(s support) support {
	if o.isOff() {
		return irrelevant
	}
	return s
}

// check refuses an option that would be a mistake to pass over.
func (o option) check() error {
	switch s := o.support(); {
	case s == unsupported, s == omitted && o.origin == "":
		return o.errorf("this option is not supported by the built-in SSH client; remove it for these hosts")
	case s == unknown && o.origin == "":
		return o.errorf("there is no such option; check its spelling in ssh_config(5)")
	}
	return nil
}

// options holds what applies to one host, strongest first.
type options struct {
	list []option
	errs []error // from reading the values
}

// first returns the winner among the keys.
func (opts *options) first(keys ...string) (option, bool) {
	i := slices.IndexFunc(opts.list, func(o option) bool { return slices.Contains(keys, o.key) })
	if i < 0 {
		return option{}, false
	}
	return opts.list[i], true
}

func (opts *options) fail(o option, format string, args ...any) {
	opts.errs = append(opts.errs, o.errorf(format, args...))
}

func (opts *options) err() error { return errors.Join(opts.errs...) }

func (opts *options) text(key, fallback string) string {
	if o, ok := opts.first(key); ok {
		return o.value()
	}
	return fallback
}

// choice returns one of the allowed values; the first is the default.
func (opts *options) choice(key string, allowed ...string) string {
	o, ok := opts.first(key)
	if !ok {
		return allowed[0]
	}
	value := strings.ToLower(o.value())
	switch value {
	case "true":
		value = "yes"
	case "false", "off":
		value = "no"
	}
	if !slices.Contains(allowed, value) {
		opts.fail(o, "%q is not one of %s", o.value(), strings.Join(allowed, ", "))
	}
	return value
}

func (opts *options) enabled(key string) bool  { return opts.choice(key, "no", "yes") == "yes" }
func (opts *options) disabled(key string) bool { return opts.choice(key, "yes", "no") == "no" }

func (opts *options) number(key string, fallback, limit int) int {
	o, ok := opts.first(key)
	if !ok {
		return fallback
	}
	n, err := strconv.Atoi(o.value())
	if err != nil || n < 0 || n > limit {
		opts.fail(o, "%q is not a number up to %d", o.value(), limit)
	}
	return n
}

// duration reads seconds, or a time such as 1m30s. Zero and none mean the fallback, not for ever.
func (opts *options) duration(key string, fallback time.Duration) time.Duration {
	o, ok := opts.first(key)
	if !ok || o.isOff() {
		return fallback
	}
	text := strings.ToLower(o.value())
	if strings.TrimRight(text, "0123456789") != text {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		opts.fail(o, "%q is not a time such as 30 or 2m", o.value())
	}
	return cmp.Or(d, fallback)
}
