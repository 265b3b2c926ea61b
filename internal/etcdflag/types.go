package etcdflag

import (
	"crypto/tls"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A valueType is what etcd accepts for a flag.
type valueType struct {
	// label completes "must be ...".
	label string
	fits  func(string) bool
	// isList makes fits apply to each of the comma-separated items.
	isList bool
}

func parses[T any](label string, parse func(string) (T, error)) valueType {
	return valueType{label: label, fits: func(text string) bool {
		_, err := parse(text)
		return err == nil
	}}
}

func oneOf(values ...string) valueType {
	return valueType{label: "one of " + strings.Join(values, ", "), fits: func(text string) bool { return slices.Contains(values, text) }}
}

// Numbers have base 0 as in Go's flag package, which etcd uses.
func unsigned(label string, bits int) valueType {
	return parses(label, func(text string) (uint64, error) { return strconv.ParseUint(text, 0, bits) })
}

var (
	anyText  = valueType{fits: func(string) bool { return true }}
	boolean  = parses("true or false", strconv.ParseBool)
	duration = parses("a duration with a unit, such as 5s or 1h30m", time.ParseDuration)
	integer  = parses("a whole number without a unit", func(text string) (int64, error) { return strconv.ParseInt(text, 0, 64) })
	natural  = unsigned("a whole number without a unit, 0 or more", 64)

	period = valueType{label: "a duration above 0, such as 1m", fits: func(text string) bool {
		d, err := time.ParseDuration(text)
		return err == nil && d > 0
	}}
	retention = valueType{label: "a whole number, or a duration such as 30m", fits: func(text string) bool {
		n, err := strconv.Atoi(text)
		return err == nil && n >= 0 || duration.fits(text)
	}}
	logLevel = valueType{label: "one of debug, info, warn, error, panic, fatal", fits: func(text string) bool {
		return slices.Contains([]string{"debug", "info", "warn", "warning", "error", "dpanic", "panic", "fatal"}, strings.ToLower(text))
	}}
	authToken = valueType{label: "simple, or jwt followed by its options", fits: func(text string) bool {
		kind, _, _ := strings.Cut(text, ",")
		return kind == "simple" || kind == "jwt"
	}}
	cipherSuites = valueType{"names of cipher suites that Go has, separated by commas with no spaces", isCipherSuite, true}
	origins      = valueType{"* or URLs of the form http://host:port", func(text string) bool {
		return text == "*" || isURL(text, anyText.fits)
	}, true}
	listenURLs = valueType{"URLs of the form http://address:port, with an IP address or localhost", func(text string) bool {
		return isURL(text, func(host string) bool { return host == "localhost" || net.ParseIP(host) != nil })
	}, true}
)

func isCipherSuite(name string) bool {
	// etcd also takes the two ChaCha20 suites by their older names.
	if strings.HasPrefix(name, "TLS_ECDHE_") && strings.HasSuffix(name, "_POLY1305") {
		name += "_SHA256"
	}
	return slices.ContainsFunc(slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()), func(s *tls.CipherSuite) bool {
		return s.Name == name
	})
}

func isURL(text string, hostFits func(string) bool) bool {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil {
		return false
	}
	if u.Scheme == "unix" || u.Scheme == "unixs" {
		return true
	}
	_, err = strconv.ParseUint(u.Port(), 10, 16)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Path == "" && hostFits(u.Hostname())
}

// flagTypes has the flags of etcd 3.4 to 3.7 under their newest names, without those that became feature gates.
var flagTypes = sync.OnceValue(func() map[string]valueType {
	types := map[string]valueType{}
	add := func(t valueType, names string) {
		for name := range strings.FieldsSeq(names) {
			types[name] = t
		}
	}
	add(boolean, `auto-tls client-cert-auth debug discovery-insecure-skip-tls-verify discovery-insecure-transport enable-distributed-tracing
		enable-grpc-gateway enable-log-rotation enable-pprof enable-v2 force-new-cluster initial-election-tick-advance memory-mlock
		next-cluster-version-compatible peer-auto-tls peer-client-cert-auth peer-skip-client-san-verification pre-vote
		socket-reuse-address socket-reuse-port strict-reconfig-check unsafe-no-fsync`)
	add(duration, `backend-batch-interval compaction-sleep-interval corrupt-check-time discovery-dial-timeout discovery-keepalive-time
		discovery-keepalive-timeout discovery-request-timeout downgrade-check-time grpc-keepalive-interval grpc-keepalive-min-time
		grpc-keepalive-timeout raft-read-timeout raft-write-timeout warning-apply-duration warning-unary-request-duration
		watch-progress-notify-interval`)
	add(integer, `backend-batch-limit compaction-batch-limit distributed-tracing-sampling-rate max-learners quota-backend-bytes`)
	add(natural, `auth-token-ttl bcrypt-cost bootstrap-defrag-threshold-megabytes election-timeout heartbeat-interval max-request-bytes
		max-snapshots max-txn-ops max-wals proxy-dial-timeout proxy-failure-wait proxy-read-timeout proxy-refresh-interval
		proxy-write-timeout self-signed-cert-validity snapshot-catchup-entries snapshot-count`)
	add(anyText, `advertise-client-urls backend-bbolt-freelist-type cert-file client-cert-allowed-hostname client-cert-file client-crl-file
		client-key-file config-file data-dir discovery discovery-cacert discovery-cert discovery-endpoints discovery-key discovery-password
		discovery-proxy discovery-srv discovery-srv-name discovery-token discovery-user distributed-tracing-address
		distributed-tracing-instance-id distributed-tracing-service-name experimental-backend-bbolt-freelist-type experimental-enable-v2v3
		host-whitelist initial-advertise-peer-urls initial-cluster initial-cluster-state initial-cluster-token key-file log-output
		log-outputs log-package-levels log-rotation-config-json metrics name peer-cert-allowed-cn peer-cert-allowed-hostname
		peer-cert-file peer-client-cert-file peer-client-key-file peer-crl-file peer-key-file peer-trusted-ca-file trusted-ca-file wal-dir`)
	add(anyText, UnsupportedArch)
	add(listenURLs, strings.Join(Listeners(), " "))
	add(unsigned("a whole number from 0 to 4294967295", 32), "max-concurrent-streams")
	add(period, "compact-hash-check-time")
	add(retention, "auto-compaction-retention")
	add(logLevel, "log-level")
	add(authToken, "auth-token")
	add(cipherSuites, "cipher-suites")
	add(origins, "cors")
	add(oneOf("periodic", "revision"), "auto-compaction-mode")
	add(oneOf("exit", "proxy"), "discovery-fallback")
	add(oneOf("json", "console"), "log-format")
	add(oneOf("zap"), "logger")
	add(oneOf("off", "on", "readonly"), "proxy")
	add(oneOf("TLS1.2", "TLS1.3"), "tls-min-version tls-max-version")
	add(oneOf("write-only", "write-only-skip-check", "write-only-drop-data", "gone"), "v2-deprecation")
	return types
})

// Listeners names the flags whose URLs etcd listens on.
func Listeners() []string {
	return []string{"listen-client-urls", "listen-peer-urls", "listen-client-http-urls", "listen-metrics-urls"}
}

// firstMinor has the flags and gates that came after 3.4. Those that a patch release of 3.4 may have are left out.
var firstMinor = sync.OnceValue(func() map[string]int {
	minors := map[string]int{}
	for minor, names := range map[int]string{
		5: `backend-bbolt-freelist-type enable-log-rotation log-rotation-config-json socket-reuse-address socket-reuse-port v2-deprecation`,
		6: `discovery-cacert discovery-cert discovery-dial-timeout discovery-endpoints discovery-insecure-skip-tls-verify
			discovery-insecure-transport discovery-keepalive-time discovery-keepalive-timeout discovery-key discovery-password
			discovery-request-timeout discovery-token discovery-user log-format max-learners warning-unary-request-duration
			feature-gates/SetMemberLocalAddr feature-gates/AllAlpha feature-gates/AllBeta`,
		7: `feature-gates/FastLeaseKeepAlive feature-gates/PriorityRequest`,
	} {
		for name := range strings.FieldsSeq(names) {
			minors[name] = minor
		}
	}
	return minors
})

// typeOf is the type of a setting in etcd 3.<minor>, if that has it.
func typeOf(name string, minor int) (valueType, bool) {
	first, cameLater := firstMinor()[name]
	switch {
	case minor < first:
		return valueType{}, false
	case strings.HasPrefix(name, gatePrefix):
		_, wasFlag := legacyName(name)
		return boolean, wasFlag || cameLater
	case name == "logger" && minor == 4:
		return oneOf("zap", "capnslog"), true
	case name == "v2-deprecation" && minor == 5:
		return oneOf("not-yet", "write-only", "write-only-drop-data", "gone"), true
	}
	t, known := flagTypes()[name]
	return t, known
}
