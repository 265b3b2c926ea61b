package resolve

import (
	"regexp"

	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

type connectionCheck func(inv *inventory.Inventory, vars *inventory.Resolver, host string) []*inventory.Error

// CheckConnections turns what check finds in the hosts' connection variables into findings.
func (s *Source) CheckConnections(hosts []string, check connectionCheck) rules.Findings {
	var found rules.Collector
	for _, host := range hosts {
		for _, err := range check(s.inv, s.vars, host) {
			name := leadingName.FindString(err.Err.Error())
			f := rules.FromError(name, nil, err)
			f.Rule = "connection"
			found.Add(f, host)
		}
	}
	return s.report(found).Sorted()
}

var leadingName = regexp.MustCompile(`^ansible_\w+`)
