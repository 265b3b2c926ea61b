// Package etcdflag knows how etcd spells its settings in each minor version,
// and when two sets of settings mean the same.
package etcdflag

import (
	"slices"
	"strings"
)

const (
	experimental = "experimental-"
	featureGates = "feature-gates"
	gatePrefix   = featureGates + "/"

	// modernMinor is the first minor with feature gates and unprefixed names.
	modernMinor = 6
)

// UnsupportedArch is a setting that etcd takes from its environment only.
const UnsupportedArch = "unsupported-arch"

// gates maps the flags that became feature gates to those gates.
var gates = map[string]string{
	"experimental-initial-corrupt-check":             "InitialCorruptCheck",
	"experimental-compact-hash-check-enabled":        "CompactHashCheck",
	"experimental-stop-grpc-service-on-defrag":       "StopGRPCServiceOnDefrag",
	"experimental-txn-mode-write-with-shared-buffer": "TxnModeWriteWithSharedBuffer",
	"experimental-enable-lease-checkpoint":           "LeaseCheckpoint",
	"experimental-enable-lease-checkpoint-persist":   "LeaseCheckpointPersist",
}

// graduated lists the flags that lost their experimental prefix in 3.6.
var graduated = []string{
	"bootstrap-defrag-threshold-megabytes",
	"compact-hash-check-time",
	"compaction-batch-limit",
	"compaction-sleep-interval",
	"corrupt-check-time",
	"distributed-tracing-address",
	"distributed-tracing-instance-id",
	"distributed-tracing-sampling-rate",
	"distributed-tracing-service-name",
	"downgrade-check-time",
	"enable-distributed-tracing",
	"memory-mlock",
	"peer-skip-client-san-verification",
	"snapshot-catchup-entries",
	"warning-apply-duration",
	"warning-unary-request-duration",
	"watch-progress-notify-interval",
}

type removal struct {
	minor       int
	replacement string
}

var removed = map[string]removal{
	"debug":              {5, "log-level"},
	"log-package-levels": {5, "log-level"},
	"log-output":         {5, "log-outputs"},
	"experimental-backend-bbolt-freelist-type": {5, "backend-bbolt-freelist-type"},
	"enable-v2":                {6, ""},
	"experimental-enable-v2v3": {6, ""},
	"proxy":                    {6, ""},
	"proxy-failure-wait":       {6, ""},
	"proxy-refresh-interval":   {6, ""},
	"proxy-dial-timeout":       {6, ""},
	"proxy-write-timeout":      {6, ""},
	"proxy-read-timeout":       {6, ""},
	"discovery":                {7, "discovery-token"},
	"discovery-proxy":          {7, "discovery-endpoints"},
}

// Name turns ETCD_FOO_BAR, --foo-bar or foo-bar into foo-bar.
func Name(key string) string {
	key = strings.TrimLeft(strings.TrimPrefix(key, "ETCD_"), "-")
	return strings.ReplaceAll(strings.ToLower(key), "_", "-")
}

// EnvName is the environment variable that stands for a flag.
func EnvName(name string) string {
	return "ETCD_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// Gate is the key under which Settings holds a feature gate.
func Gate(name string) string { return gatePrefix + name }

// Dropped reports whether etcd 3.<minor> no longer has the flag, and what replaces it, if anything.
func Dropped(name string, minor int) (replacement string, dropped bool) {
	if r, ok := removed[name]; ok {
		if minor < r.minor {
			return "", false
		}
		return r.replacement, true
	}
	if minor <= modernMinor || !strings.HasPrefix(name, experimental) {
		return "", false
	}
	if gate, ok := gates[name]; ok {
		return featureGates + "=" + gate + "=true", true
	}
	if modern := modernName(name); modern != name {
		return modern, true
	}
	return "", true
}

func modernName(name string) string {
	if gate, ok := gates[name]; ok {
		return Gate(gate)
	}
	if bare := strings.TrimPrefix(name, experimental); slices.Contains(graduated, bare) {
		return bare
	}
	return name
}

// legacyName is the spelling before 3.6. A gate that never was a flag has none.
func legacyName(name string) (string, bool) {
	if gate, ok := strings.CutPrefix(name, gatePrefix); ok {
		for flag, g := range gates {
			if g == gate {
				return flag, true
			}
		}
		return "", false
	}
	if slices.Contains(graduated, name) {
		return experimental + name, true
	}
	return name, true
}
