package inventory

import (
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/pattern"
)

// Match returns the hosts that a --limit pattern selects, in the order of Hosts.
// The empty pattern selects all. Selecting none is an error.
func (inv *Inventory) Match(limit string) ([]string, error) {
	selection, err := inv.selection(limit)
	if err != nil {
		return nil, err
	}
	hosts := slices.DeleteFunc(inv.Hosts(), func(host string) bool { return !selection.Hosts[host] })
	if len(hosts) == 0 && limit != "" {
		return nil, errorAt(Position{}, "the pattern %q matches no host; check it against the inventory's hosts and groups", limit)
	}
	return hosts, nil
}

// Unmatched returns the terms of a valid pattern that name neither a group nor
// a host. Like Ansible, Match ignores them; they deserve a warning.
func (inv *Inventory) Unmatched(limit string) []string {
	selection, _ := inv.selection(limit)
	return selection.Unmatched
}

func (inv *Inventory) selection(limit string) (pattern.Selection, error) {
	var terms []string
	for _, term := range pattern.Split(limit) {
		path, isFile := strings.CutPrefix(term, "@")
		if !isFile {
			terms = append(terms, term)
			continue
		}
		lines, err := readTerms(input.ExpandHome(path))
		if err != nil {
			return pattern.Selection{}, inFile(path, err)
		}
		terms = append(terms, lines...)
	}
	if len(terms) == 0 && limit != "" { // an empty retry file must not mean every host
		return pattern.Selection{}, nil
	}
	selection, err := pattern.Inventory{Hosts: inv.hostOrder, Groups: inv.groupOrder, HostsOf: inv.Group}.Select(terms)
	if err != nil {
		return selection, &Error{Err: err}
	}
	return selection, nil
}

func readTerms(path string) ([]string, error) {
	data, err := input.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines, err := input.Decode(data)
	return pattern.Clean(strings.Split(lines, "\n")), err
}
