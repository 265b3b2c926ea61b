// Package pattern evaluates Ansible's host patterns: "etcd[0],web*:&prod:!db1".
package pattern

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/address"
)

var (
	colonTerm = regexp.MustCompile(`(?:\[[^\]]*\]|[^\s:\[\]])+`)
	subscript = regexp.MustCompile(`^(.+)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$`)
	globPart  = regexp.MustCompile(`(?s)\[!\]?[^\]]*\]|\[\]?[^\]]*\]|.`)
)

// Inventory is what patterns select from.
type Inventory struct {
	Hosts, Groups []string // in the order of their first mention
	HostsOf       func(group string) []string
}

// A Selection is the outcome of a pattern.
type Selection struct {
	Hosts     map[string]bool
	Unmatched []string // terms that name neither a group nor a host
}

// Split cuts a pattern into terms, at commas or, where there is none, at colons.
func Split(pattern string) []string {
	terms := strings.Split(pattern, ",")
	if _, _, isAddress := address.Split(pattern); len(terms) == 1 && !isAddress {
		terms = colonTerm.FindAllString(pattern, -1)
	}
	return Clean(terms)
}

// Clean trims terms and drops the empty ones.
func Clean(terms []string) []string {
	for i := range terms {
		terms[i] = strings.TrimSpace(terms[i])
	}
	return slices.DeleteFunc(terms, func(term string) bool { return term == "" })
}

// Select unites the plain terms, then applies those with "&" and "!", wherever
// they stand. With no plain term it starts from all hosts.
func (inv Inventory) Select(terms []string) (Selection, error) {
	isFilter := func(term string) bool { return term[0] == '&' || term[0] == '!' }
	plain := slices.DeleteFunc(slices.Clone(terms), isFilter)
	filters := slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return !isFilter(term) })
	if len(plain) == 0 {
		plain = []string{"all"}
	}
	isHost := setOf(inv.Hosts)
	s := Selection{Hosts: map[string]bool{}}
	for _, term := range slices.Concat(plain, filters) {
		if isHost[term] {
			s.Hosts[term] = true
			continue
		}
		expression := term
		if isFilter(term) {
			expression = term[1:]
		}
		hosts, known, err := inv.evaluate(expression)
		if err != nil {
			return Selection{}, fmt.Errorf("host pattern %q: %w", term, err)
		}
		if !known {
			s.Unmatched = append(s.Unmatched, expression)
		}
		matched := setOf(hosts)
		if !isFilter(term) {
			maps.Copy(s.Hosts, matched)
			continue
		}
		maps.DeleteFunc(s.Hosts, func(host string, _ bool) bool { return matched[host] == (term[0] == '!') })
	}
	return s, nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// evaluate also reports whether the expression matches any name.
func (inv Inventory) evaluate(expression string) (hosts []string, known bool, err error) {
	if expression == "" {
		return nil, false, errors.New("a name must follow the operator")
	}
	m := subscript.FindStringSubmatch(expression)
	if m == nil || expression[0] == '~' {
		return inv.enumerate(expression)
	}
	if hosts, known, err = inv.enumerate(m[1]); len(hosts) > 0 {
		hosts, err = pick(hosts, m[2], m[3], m[4])
	}
	return hosts, known, err
}

func (inv Inventory) enumerate(expression string) (hosts []string, known bool, err error) {
	re, err := compile(expression)
	if err != nil {
		return nil, false, err
	}
	for _, group := range inv.Groups {
		if re.MatchString(group) {
			hosts, known = append(hosts, inv.HostsOf(group)...), true
		}
	}
	// A group hides a host of the same plain name.
	if known && expression[0] != '~' && !strings.ContainsAny(expression, ".?*[") {
		return hosts, true, nil
	}
	for _, host := range inv.Hosts {
		if re.MatchString(host) {
			hosts, known = append(hosts, host), true
		}
	}
	return hosts, known, nil
}

// pick applies [index] or [first:last], which includes last.
func pick(hosts []string, index, first, last string) ([]string, error) {
	from, _ := strconv.Atoi(index + first)
	to, _ := strconv.Atoi(last)
	if index == "" && last == "" {
		return hosts[min(from, len(hosts)):], nil
	}
	if to > 0 {
		end := min(to, len(hosts)-1) + 1
		return hosts[min(from, end):end], nil
	}
	if from < 0 {
		from += len(hosts)
	}
	if from < 0 || from >= len(hosts) {
		return nil, fmt.Errorf("the subscript is out of range for %d hosts; the first is [0]", len(hosts))
	}
	return hosts[from : from+1], nil
}

func compile(expression string) (*regexp.Regexp, error) {
	if re, ok := strings.CutPrefix(expression, "~"); ok {
		if _, err := regexp.Compile(re); err != nil {
			return nil, err
		}
		return regexp.Compile("^(?:" + re + ")")
	}
	return regexp.Compile("^(?s:" + globPart.ReplaceAllStringFunc(expression, globToRegexp) + ")$")
}

func globToRegexp(part string) string {
	switch {
	case part == "*":
		return ".*"
	case part == "?":
		return "."
	case part[0] != '[' || part == "[" || part == "[]" || part == "[!]":
		return regexp.QuoteMeta(part)
	}
	members, negated := strings.CutPrefix(part[1:len(part)-1], "!")
	if negated {
		return "[^" + regexp.QuoteMeta(members) + "]"
	}
	return "[" + regexp.QuoteMeta(members) + "]"
}
