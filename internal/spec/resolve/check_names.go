package resolve

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

//go:embed kubespray_names.txt
var kubesprayNames string

// connectionNames are the variables of Ansible itself that inventories commonly set.
const connectionNames = `ansible_become ansible_become_exe ansible_become_flags ansible_become_method ansible_become_pass
	ansible_become_password ansible_become_user ansible_connection ansible_host ansible_password ansible_port ansible_private_key_file
	ansible_python_interpreter ansible_ssh_args ansible_ssh_common_args ansible_ssh_extra_args ansible_ssh_host ansible_ssh_pass
	ansible_ssh_password ansible_ssh_port ansible_ssh_private_key_file ansible_ssh_user ansible_timeout ansible_user`

// knownNames lists our variables first, so that they are suggested before Kubespray's others.
var knownNames = sync.OnceValue(func() []string {
	names := slices.Sorted(maps.Keys(variables()))
	for line := range strings.Lines(kubesprayNames) {
		if !strings.HasPrefix(line, "#") {
			names = append(names, strings.TrimSpace(line))
		}
	}
	return spec.Unique(names, strings.Fields(connectionNames))
})

// checkNames warns of variables that nothing reads, where they look like a misspelling of one that is read.
func (s *Source) checkNames(own []*rules.Rule, found *rules.Collector) {
	used := sync.OnceValue(func() map[string]bool {
		var words []string
		for _, def := range s.inv.Definitions() {
			// A template that falls back on its own name does not make that name right.
			words = append(words, slices.DeleteFunc(def.Words(), func(word string) bool { return word == def.Name })...)
		}
		for _, rule := range own {
			words = append(words, rule.Fields()...)
		}
		return setOf(words)
	})
	checked := map[string]nameResult{}
	for _, def := range s.inv.Definitions() {
		name, seen := checked[def.Name]
		if !seen {
			name = checkName(def.Name)
			checked[def.Name] = name
		}
		if !name.unknown || used()[def.Name] {
			continue
		}
		if hosts := s.hostsDecidedBy(def); len(hosts) > 0 {
			found.Add(unknownVariable(def, name.meant), hosts...)
		}
	}
}

// nameResult is what is known of a variable's name.
type nameResult struct {
	unknown bool
	meant   string
}

func checkName(name string) nameResult {
	if _, ours := variables()[name]; ours || deprecations.Known(name) {
		return nameResult{}
	}
	if strings.HasPrefix(name, "etcd_") || strings.HasPrefix(name, "etcdspray_") {
		ours := knownNames()[:len(variables())]
		return nameResult{true, nearest(name, ours)}
	}
	if slices.Contains(knownNames(), name) {
		return nameResult{}
	}
	lower := strings.ToLower(name)
	for _, known := range knownNames() {
		if isTypo(lower, known) {
			return nameResult{true, known}
		}
	}
	return nameResult{}
}

func unknownVariable(def *inventory.Definition, meant string) rules.Finding {
	f := rules.NewFinding("unknown-variable", deprecations.Warning, def.Name, def, def.Name+" is not a known variable, and has no effect")
	f.Replacement = meant
	if meant != "" {
		f.Message += "; did you mean " + meant + "?"
	} else {
		f.Message += "; check its spelling, or remove it"
	}
	return f
}
