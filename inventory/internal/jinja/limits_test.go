package jinja

import (
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	const (
		doubled = "{% set ns = namespace(a=[1], b=[1]) %}{% for i in range(80) %}" +
			"{% set ns.a = [ns.a, ns.a] %}{% set ns.b = [ns.b, ns.b] %}{% endfor %}"
		cyclic = "{% set l = [] | list %}{% set _ = l.append(l) %}"
		big    = "{% set s = 'a' * 1000000 %}"
	)
	repeated := func(s string) string { return strings.Repeat(s, MaxNesting+1) }
	for name, src := range map[string]string{
		"source":           strings.Repeat("{{ 1 }}", MaxSourceBytes/4),
		"brackets":         "{{ " + repeated("(") + "1" + repeated(")") + " }}",
		"operators":        "{{ 1" + repeated(" + 1") + " }}",
		"signs":            "{{ " + repeated("- ") + "1 }}",
		"negations":        "{{ " + repeated("not ") + "1 }}",
		"filters":          "{{ 1" + repeated(" | int") + " }}",
		"attributes":       "{{ a" + repeated(".a") + " }}",
		"statements":       repeated("{% if 1 %}") + repeated("{% endif %}"),
		"elif":             "{% if 1 %}" + repeated("{% elif 1 %}") + "{% endif %}",
		"loops":            "{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
		"range":            "{{ range(9223372036854775807) | length }}",
		"repeated text":    "{{ 'ab' * 9223372036854775807 }}",
		"repeated list":    "{{ [1, 2] * 9223372036854775807 }}",
		"hidden":           "{{ 1 | default('a' | center(99999999)) }}",
		"doubled text":     "{% set ns = namespace(s='a') %}{% for i in range(80) %}{% set ns.s = ns.s ~ ns.s %}{% endfor %}",
		"doubled result":   doubled + "{{ ns.a }}",
		"doubled equality": doubled + "{{ ns.a == ns.b }}",
		"doubled string":   doubled + "{{ ns.a | string }}",
		"doubled JSON":     doubled + "{{ ns.a | to_json }}",
		"doubled flatten":  doubled + "{{ ns.a | flatten }}",
		"cyclic result":    cyclic + "{{ l }}",
		"cyclic unique":    cyclic + "{{ l | unique }}",
		"output":           big + "{% for i in range(99) %}{{ s }}{% endfor %}",
		"shared strings":   big + "{{ [s] * 99 }}",
		"searches":         big + "{% for i in range(9999) %}{{ 'b' in s }}{% endfor %}",
		"replace":          big + "{{ s | replace('a', s) }}",
		"join":             big + "{{ range(99) | join(s) }}",
		"regex_replace":    big + "{{ ('a' * 99) | regex_replace('a', s) }}",
		"regex size":       big + "{{ s is search('a{999}b') }}",
		"regex rereading":  big + "{{ s[:30000] | regex_findall('a{99}a*b|a') }}",
		"product":          "{{ range(9999) | product(range(9999)) }}",
		"width":            "{{ '%999999999d' % 1 }}",
		"JSON depth":       "{{ ('[' * 999 ~ ']' * 999) | from_json }}",
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := evaluate(src, testEnv{}); err == nil || !strings.Contains(err.Error(), "the limit of") {
				t.Errorf("got %v, want a limit", err)
			}
		})
	}
}

func TestLargeInventoryIsWithinLimits(t *testing.T) {
	const hosts = 10_000
	hostvars := NewDict()
	for i := range int64(hosts) {
		hostvars.Set("node"+Text(i), dictOf(entry{"ip", "10.0." + Text(i/256) + "." + Text(i%256)}))
	}
	env := testEnv{dictOf(entry{"hostvars", hostvars}, entry{"all", hostvars.Keys()})}
	for _, src := range []string{
		"{{ all | map('extract', hostvars, 'ip') | map('ipwrap') | " +
			"map('regex_replace', '^(.*)$', 'https://\\1') | unique | sort | length }}",
		"{% set l = [] %}{% for h in all %}{% set _ = l.append(hostvars[h].ip) %}{% endfor %}{{ l | union(l) | length }}",
		"{% set s %}{% for h in all %}{{ hostvars[h].access_ip | default(hostvars[h].ip) }} {% endfor %}{% endset %}" +
			"{{ s.split() | length }}",
		"{{ all | join(',') | regex_replace(',', ' ') | regex_findall('node\\d+') | length }}",
	} {
		if got, err := evaluate(src, env); got != int64(hosts) {
			t.Errorf("%s = %v, %v", src, got, err)
		}
	}
}
