package rules

import "strings"

// Collector gathers findings, and merges those that differ only in their hosts.
type Collector struct {
	findings Findings
	index    map[findingKey]int
	listed   map[findingHost]bool
}

type findingKey struct {
	rule, file, message string
	line                int
}

type findingHost struct {
	finding int
	host    string
}

// Add records a finding for the hosts that it applies to.
func (c *Collector) Add(f Finding, hosts ...string) {
	if c.index == nil {
		c.index = map[findingKey]int{}
		c.listed = map[findingHost]bool{}
	}
	key := findingKey{f.Rule, f.File, f.Message, f.Line}
	// A template's error names the host. The first one stands for all.
	if len(hosts) == 1 {
		key.message = strings.Replace(key.message, " of host "+hosts[0], "", 1)
	}
	i, seen := c.index[key]
	if !seen {
		i = len(c.findings)
		c.index[key] = i
		c.findings = append(c.findings, f)
	}
	for _, host := range hosts {
		if !c.listed[findingHost{i, host}] {
			c.listed[findingHost{i, host}] = true
			c.findings[i].Hosts = append(c.findings[i].Hosts, host)
		}
	}
}

// Findings lists what has been added, in that order.
func (c *Collector) Findings() Findings { return c.findings }
