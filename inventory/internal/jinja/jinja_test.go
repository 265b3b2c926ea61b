package jinja

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
)

// funcMapping is a Mapping, and an Env, that works out each value when it is asked for.
type funcMapping struct {
	names []string
	value func(name string) (any, error)
}

func (m funcMapping) Names() []string { return m.names }

func (m funcMapping) Lookup(name string) (any, bool, error) {
	if !slices.Contains(m.names, name) {
		return nil, false, nil
	}
	v, err := m.value(name)
	return v, true, err
}

type mappingEnv struct {
	testEnv
	vars Mapping
}

func (env mappingEnv) Var(name string) (any, bool, error) { return env.vars.Lookup(name) }

func TestLaziness(t *testing.T) {
	errVault := errors.New("no vault password")
	var asked []string
	var host funcMapping
	host = funcMapping{[]string{"ip", "vaulted", "dangling", "hostvars", "list"}, func(name string) (any, error) {
		asked = append(asked, name)
		switch name {
		case "vaulted":
			return nil, errVault
		case "dangling":
			return nil, fmt.Errorf("all.yml:3: %w", &UndefinedError{Name: "other"})
		case "list":
			return []any{int64(1), Deferred(errVault)}, nil
		case "hostvars":
			return funcMapping{[]string{"a"}, func(string) (any, error) { return funcMapping{host.names[:1], host.value}, nil }}, nil
		}
		return "10.0.0.1", nil
	}}
	for _, c := range []struct {
		src, want, asked string
		err              error
	}{
		{src: "{{ ip if true else vaulted }}", want: "'10.0.0.1'", asked: "ip"},
		{src: "{{ ip | default(vaulted) }}", want: "'10.0.0.1'", asked: "ip vaulted"},
		{src: "{{ vaulted | default(1) }}", err: errVault, asked: "vaulted"},
		{src: "{{ vaulted is defined }}", err: errVault, asked: "vaulted"},
		{src: "{{ dangling.x | default(1) }}", want: "1", asked: "dangling"},
		{src: "{{ list[0] }}", want: "1", asked: "list"},
		{src: "{{ list }}", err: errVault, asked: "list"},
		{src: "{% set l = [] %}{% set _ = l.append(vaulted) %}{{ l }}", err: errVault, asked: "vaulted"},
		{
			src:  "{{ [hostvars.a | length, hostvars.a.keys(), 'b' in hostvars] }}",
			want: "[1, ['ip'], False]", asked: "hostvars hostvars hostvars",
		},
		{src: "{{ hostvars.b.ip | default(0) }}", want: "0", asked: "hostvars"},
		{src: "{{ hostvars.values() | map(attribute='ip') }}", want: "['10.0.0.1']", asked: "hostvars ip"},
		{src: "{{ hostvars }}", want: "{'a': {'ip': '10.0.0.1'}}", asked: "hostvars ip"},
	} {
		asked = nil
		v, err := evaluate(c.src, mappingEnv{vars: host})
		if got := strings.Join(asked, " "); !errors.Is(err, c.err) || err == nil && (repr(v) != c.want || !isPlain(v)) || got != c.asked {
			t.Errorf("%s = %s, %v after asking for %q; want %s, %v after %q", c.src, repr(v), err, got, c.want, c.err, c.asked)
		}
	}
}

func isPlain(v any) bool {
	switch v := v.(type) {
	case nil, bool, int64, float64, string:
		return true
	case []any:
		return v != nil && !slices.ContainsFunc(v, func(item any) bool { return !isPlain(item) })
	case *Dict:
		return v.owner == borrowed && isPlain(v.Keys()) && isPlain(v.values())
	}
	return false
}

func TestErrorMessages(t *testing.T) {
	env := loadEnv(t, varsFile)
	for src, want := range map[string]string{
		"{{ missing.a }}": "'missing' is undefined",
		"{{ hostvars[inventory_hostname]['etcd_ip'] }}":   "'hostvars[inventory_hostname].etcd_ip' is undefined",
		"{{ groups.cp | map('extract', hostvars, 'x') }}": "'(...).x' is undefined",
		"{{ missing | mandatory('set it first') }}":       "the filter mandatory: set it first",
		"{{ 9 | random }}":              "the filter random is not supported",
		"{{ nums | map('shuffle') }}":   "the filter shuffle is not supported",
		"{{ s is file }}":               "the test file is not supported",
		"{{ s.encode() }}":              "the method str.encode is not supported",
		"{{ d | to_json(default=1) }}":  "the keyword default in the filter to_json is not supported",
		"{{ cidr | ipaddr('revdns') }}": "the query revdns in the filter ipaddr is not supported",
		"{{ s is search('a(?=b)') }}":   "in a regular expression, a (? group such as lookahead or lookbehind is not supported",
		"{% include 'x' %}":             "the statement {% include %} is not supported",
		"{{ s + 1 }}":                   "cannot apply + to str and int",
		"a {{ s":                        "template syntax error at position 3: {{ is not closed",
		"{% for a in b %}":              "template syntax error at position 17: expected {% endfor %}",
	} {
		if _, err := evaluate(src, env); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", src, err, want)
		}
	}
}

// Older Kubespray uses these names, which the collections of Ansible 12 have dropped.
func TestOldNamesOfAddressFilters(t *testing.T) {
	got, err := evaluate("{{ 'fd00::/64' | ansible.netcommon.ipaddr(1) | ipaddr('address') | ipwrap }}", testEnv{})
	if got != "[fd00::1]" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorsKeepSecrets(t *testing.T) {
	sources := []string{
		"{{ d[x] }}", "{{ x + 1 }}", "{{ x % 1 }}", "{{ [1] | map(x) }}", "{{ d | to_json(**{x: 1}) }}", "{{ no | mandatory(x) }}",
	}
	for _, args := range []string{"()", "(x)", "(x, x)", "(d, x)", "(x, x, x)"} {
		for _, value := range []string{"x", "d", "[x]", "'10.0.0.1'"} {
			methods := merged(builtins.stringMethods, builtins.listMethods, builtins.dictMethods)
			for form, names := range map[string]table{" | ": builtins.filters, " is ": builtins.tests, ".": methods} {
				for _, name := range shortNames(names) {
					sources = append(sources, "{{ "+value+form+name+args+" }}")
				}
			}
		}
	}
	for _, secret := range []string{"s3cret", "(s3cret", `\s3cret`, "%(s3cret)s{s3cret}", "[s3cret: *s3cret"} {
		env := testEnv{dictOf(entry{"x", secret}, entry{"d", dictOf(entry{"k", secret})})}
		for _, src := range sources {
			if _, err := evaluate(src, env); err != nil && strings.Contains(err.Error(), "3cret") {
				t.Errorf("%s: %v", src, err)
			}
		}
	}
	for _, password := range []string{"a{{s3cret", "a{% s3cret %}", "{{ 1 s3cret }}", "{{ 's3cret }}", "{#s3cret"} {
		if _, err := Parse(password); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: %v", password, err)
		}
	}
}

func TestReferences(t *testing.T) {
	for src, want := range map[string]string{
		"é\r\n{{ a.b | default(c, x=d) is e(f) }} {# g #} {% raw %}{{ h }}{% endraw %}": "a c d f",

		"{{ hostvars[h].a ~ hostvars[h]['b'] ~ hostvars.n1.c ~ hostvars[h].get('d', e) }}": "hostvars h a hostvars h b " +
			"hostvars c hostvars h d e",

		"{{ hostvars[h][name] ~ hostvars[h].a.b ~ other[h].c }}":                                    "hostvars h name hostvars h a other h",
		"{% for a, b in c if a %}{{ a ~ loop.index ~ d }}{% else %}{{ a }}{% endfor %}{{ b }}":      "c d a b",
		"{% set a = a %}{{ a }}{% set ns = namespace() %}{% set ns.b = range(q) %}":                 "a q",
		"{% if x %}{% set a = 1 %}{% set b = 1 %}{% else %}{% set b = 2 %}{% endif %}{{ a ~ b }}":   "x a",
		"{% set a | join(b) %}{% set c = 1 %}{{ c ~ d }}{% endset %}{{ a ~ c ~ lookup('env', e) }}": "b d c e",
	} {
		var names []string
		for _, r := range must(Parse(src)).References() {
			if names = append(names, r.Name); !strings.HasPrefix(src[r.Offset:], r.Name) {
				t.Errorf("%s: %s is not at %d", src, r.Name, r.Offset)
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %s, want %s", src, got, want)
		}
	}
}

func TestDict(t *testing.T) {
	for _, filler := range []int{0, 2 * indexedFrom} {
		d := NewDict()
		for i := range filler {
			d.Set(Text(int64(i)), nil)
		}
		d.Set("b", 1.0)
		d.Set(int64(1), "int")
		d.Set(nil, []any{math.Inf(1), "é"})
		d.Set(true, "bool")
		clone := d.clone()
		for i := range filler {
			d.remove(Text(int64(i)))
		}
		if v, ok := clone.Get(1.0); !ok || v != "bool" || clone.Len() != filler+3 {
			t.Errorf("the clone has %d keys, and 1.0 is %v", clone.Len(), v)
		}
		const want = `{"b":1.0,"1":"bool","null":["Infinity","é"]}`
		if got, err := json.Marshal(d); string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	env := loadEnv(t, varsFile)
	template := must(Parse("{% set _ = nums.append(ver | regex_replace('^v')) %}{{ nums }}"))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := outcome(template.Eval(env)); got != "[3, 1, 2, '3.5.16']" {
				t.Errorf("got %s", got)
			}
		})
	}
	group.Wait()
}

func BenchmarkEval(b *testing.B) {
	env := loadEnv(b, varsFile)
	for name, src := range map[string]string{
		"text":    "{{ bin_dir }}/etcd",
		"filters": "https://{{ hostvars[inventory_hostname].access_ip | default(ip) | ansible.utils.ipwrap }}:{{ port }}",
		"regexp":  `{{ ver | regex_replace('^v(\d+)\.(\d+).*', '\1.\2') is version('3.5', '>=') }}`,
		"loop":    "{% for h in groups.etcd %}{{ h }}=https://{{ hostvars[h].ip }}:2380{% if not loop.last %},{% endif %}{% endfor %}",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			template := must(Parse(src))
			for b.Loop() {
				must(template.Eval(env))
			}
		})
	}
}
