package etcdflag

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFlagsAreSpelledForEachMinor(t *testing.T) {
	s := FromEnv([]string{
		"ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK=True",
		"ETCD_WATCH_PROGRESS_NOTIFY_INTERVAL=5s",
		"ETCD_EXPERIMENTAL_ENABLE_DISTRIBUTED_TRACING=true",
		"ETCD_FEATURE_GATES=SetMemberLocalAddr=true",
		"ETCD_ENABLE_V2=true",
		"ETCDCTL_CERT=/not/a/setting",
	})
	modern := []Flag{
		{"enable-distributed-tracing", "true"},
		{"feature-gates", "InitialCorruptCheck=true,SetMemberLocalAddr=true"},
		{"watch-progress-notify-interval", "5s"},
	}
	for minor, want := range map[int][]Flag{
		4: {
			{"enable-v2", "true"},
			{"experimental-initial-corrupt-check", "True"},
			{"experimental-watch-progress-notify-interval", "5s"},
		},
		5: {
			{"enable-v2", "true"},
			{"experimental-enable-distributed-tracing", "true"},
			{"experimental-initial-corrupt-check", "True"},
			{"experimental-watch-progress-notify-interval", "5s"},
		},
		6: modern,
		7: modern,
	} {
		if diff := cmp.Diff(want, s.Flags(minor)); diff != "" {
			t.Errorf("3.%d (-want +got):\n%s", minor, diff)
		}
	}
}

func TestDifferencesCompareByMeaning(t *testing.T) {
	env := FromEnv([]string{
		"ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK=True",
		"ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL=5000ms",
		"ETCD_LISTEN_CLIENT_URLS=https://a:2379,https://b:2379",
		"ETCD_INITIAL_CLUSTER_STATE=existing",
		"ETCD_PROXY=off",
		"ETCD_SNAPSHOT_COUNT=100000",
		"ETCD_CLIENT_CERT_AUTH=true",
	})
	args := FromArgs([]string{
		"--feature-gates=InitialCorruptCheck=true",
		"--watch-progress-notify-interval", "5s",
		"--client-cert-auth",
		"--listen-client-urls=https://b:2379,https://a:2379",
		"--max-wals=5",
	})
	for minor, want := range map[int][]string{5: nil, 6: {"snapshot-count"}} {
		if diff := cmp.Diff(want, Differences(env, args, minor)); diff != "" {
			t.Errorf("3.%d (-want +got):\n%s", minor, diff)
		}
	}
}

func TestDropped(t *testing.T) {
	for _, c := range []struct {
		name        string
		minor       int
		replacement string
		dropped     bool
	}{
		{"debug", 4, "", false},
		{"debug", 5, "log-level", true},
		{"enable-v2", 6, "", true},
		{"experimental-memory-mlock", 6, "", false},
		{"experimental-memory-mlock", 7, "memory-mlock", true},
		{"experimental-initial-corrupt-check", 7, "feature-gates=InitialCorruptCheck=true", true},
		{"snapshot-count", 7, "", false},
	} {
		if replacement, dropped := Dropped(c.name, c.minor); replacement != c.replacement || dropped != c.dropped {
			t.Errorf("Dropped(%s, %d) = %q, %v; want %q, %v", c.name, c.minor, replacement, dropped, c.replacement, c.dropped)
		}
	}
}
