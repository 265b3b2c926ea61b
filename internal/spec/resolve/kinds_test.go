package resolve

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

type kindCase struct {
	kind kind
	// same holds values that parse to themselves, and becomes pairs of a value and its result.
	same, becomes, bad []any
}

func kindCases() []kindCase {
	sum := strings.Repeat("ab", 32)
	return []kindCase{
		{
			anyText, list("", "a b", "é $'\""), list(int64(7), "7", 1.5, "1.5", true, "true"),
			list(nil, list(), "a\nb", "a\tb", "a\u0085", "\xff", "\uffff"),
		},
		{
			boolean, list(true, false), list("Yes", true, "on", true, int64(1), true, "False", false, "no", false, "0", false),
			list("", "maybe", int64(2)),
		},
		{
			integer(10, 20), list(int64(10), int64(20)), list("15", int64(15), 15.0, int64(15)),
			list(int64(9), int64(21), 10.5, "1e1", "15ms", true),
		},
		{atLeast(-1), list(int64(-1), int64(math.MaxInt64)), nil, list(int64(-2), "9223372036854775808", "2G")},
		{port, list(int64(1), int64(65535)), nil, list(int64(0), int64(65536))},
		{blkioWeight, list(int64(0), int64(10), int64(1000)), nil, list(int64(9), int64(1001))},
		{oneOf("host", "docker"), list("host"), nil, list("Host", "host ", "")},
		{duration, nil, list("1h30m", 90*time.Minute, "1.5s", 1500*time.Millisecond), list("5", int64(5), "1d", "0s", "-1s")},
		{interval, list("5m0s", "0"), list(int64(0), "0"), list("5", "-1m")},
		{retention, list("8", "0", "30m"), list(int64(8), "8"), list("-1", "1d", "1.5", "")},
		{
			memorySize, nil,
			list("512M", int64(512<<20), "512Mi", int64(512<<20), "1.5g", int64(3<<29), "2GB", int64(2<<30), int64(0), int64(0)),
			list("-1", "M", "1X", "999999999999T"),
		},
		{cronSchedule, list("0 3 * * *"), nil, list("0 3 * *", "daily")},
		{release, list("1.34.3", "3.6.5-0"), list("v1.34.3", "1.34.3"), list(1.3, "1.30", "latest", "1.2.3.4", int64(1))},
		{etcdRelease, list("3.4.13", "3.7.1"), nil, list("2.3.8", "3.3.10", "3.8.0", "4.5.0")},
		{word, list("etcd-1.a_b"), list(int64(1), "1"), list("", "-rf", "a b", "a=b", "a,b", "a/b")},
		{checksum, list(sum, "sha256:"+sum, "sha512:"+sum+sum), nil, list("md5:"+sum[:32], "sha512:"+sum, sum+"0")},
		{gate, list("Foo=true", "Foo=False"), nil, list("Foo", "Foo=1")},
		{directory, list("/var/lib/etcd", "/a b/it's"), list("/data//etcd/", "/data/etcd"), list("data", "/", "/a/..", "/a:b", "~/a")},
		{programDirectory, list("/opt/my bin"), nil, list("bin", "/it's", `/a"b`, `/a\b`)},
		{ipAddress, list("10.0.0.1", "fd00::1"), nil, list("10.0.0.300", "10.0.0.1/24", "010.0.0.1", "fe80::1%eth0", "[::1]", "node1")},
		{ip6Address, list("fd00::1"), nil, list("10.0.0.1")},
		{
			hostName, list("a.example.com", "node_1", "fd00::1"), nil,
			list("10.0.0.300", "a..b", "a:2379", "*.a", "-a", strings.Repeat("a", 64)),
		},
		{altName, list("*.example.com", "10.0.0.1"), nil, list("a.*.com", "*")},
		{subnet, list("10.233.0.0/18", "fd00::1000/116"), nil, list("10.233.0.0", "10.0.0.0/33")},
		{
			memberURL, list("https://a:2380", "https://[fd00::1]:2380"), nil,
			list("http://a:2380", "https://a", "https://a:2380/", "https://a:0", "https://u@a:1", "https://fd00::1:2380"),
		},
		{listenURLs, list("http://0.0.0.0:2381,https://[::1]:2381"), nil, list("http://a:1,", "a:2381")},
		{webURL, list("http://mirror:8080/a?b=c"), nil, list("ftp://mirror", "mirror/a", "https://")},
		{
			repository, list("quay.io", "registry:5000/coreos/etcd"), nil,
			list("https://quay.io", "quay.io/", "quay.io/Etcd", "quay.io/etcd:v3"),
		},
		{
			listOf(ipAddress), nil, list(list("10.0.0.1"), []string{"10.0.0.1"}, mapOf(), []string{}),
			list("10.0.0.1", list("a"), list(list()), mapOf("a", "b")),
		},
		{
			wordsOrListOf(gate), nil, list("A=true  B=false", []string{"A=true", "B=false"}, list("A=true"), []string{"A=true"}),
			list("A", int64(1)),
		},
		{
			flagMap, nil, list(mapOf("--a-b", int64(1), "ETCD_C", true), map[string]string{"--a-b": "1", "ETCD_C": "true"}),
			list(list(), mapOf("a=b", "c"), mapOf("a", list()), mapOf("a", "b\nc"), mapOf("a", nil)),
		},
		{mapping, nil, nil, list("a", list(), mapOf("a", mapOf("b", math.Inf(1))))},
		{flatMapping, nil, nil, list(mapOf("a", mapOf()), mapOf("a", nil), mapOf("a", list(mapOf())))},
	}
}

func TestKinds(t *testing.T) {
	for _, c := range kindCases() {
		for _, value := range c.same {
			c.becomes = append(c.becomes, value, value)
		}
		for i := 0; i < len(c.becomes); i += 2 {
			got, err := c.kind.parse(c.becomes[i])
			if err != nil {
				t.Errorf("%#v is not taken as %s: %v", c.becomes[i], c.kind.label, err)
			}
			spectest.Equal(t, c.kind.label, got, c.becomes[i+1])
		}
		for _, value := range c.bad {
			if _, err := c.kind.parse(value); err == nil {
				t.Errorf("%#v is taken as %s", value, c.kind.label)
			}
		}
	}
}

func TestMappingsAreHandedOnAsTheyAre(t *testing.T) {
	value := mapOf("a", list("b", int64(1)), "c", true)
	for _, k := range []kind{mapping, flatMapping} {
		if got, err := k.parse(value); got != any(value) || err != nil {
			t.Errorf("%s gives %v, %v", k.label, got, err)
		}
	}
}

func TestNoVariableTakesALineBreak(t *testing.T) {
	for name, v := range variables() {
		if _, err := v.kind.parse("/a\nb"); err == nil && name != "dns_etchosts" {
			t.Errorf("%s takes a line break", name)
		}
	}
}
