package resolve

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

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

// checkNames warns of variables that nothing reads, where they look like an attempt at one that is read.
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
	suspects := map[string]suspect{}
	for _, def := range s.inv.Definitions() {
		name, seen := suspects[def.Name]
		if !seen {
			name = examine(def.Name)
			suspects[def.Name] = name
		}
		if !name.unknown || used()[def.Name] {
			continue
		}
		if hosts := s.hostsDecidedBy(def); len(hosts) > 0 {
			found.Add(unknownVariable(def, name.meant), hosts...)
		}
	}
}

// suspect is the verdict on a variable's name.
type suspect struct {
	unknown bool
	meant   string
}

func examine(name string) suspect {
	if _, ours := variables()[name]; ours || deprecations.Known(name) {
		return suspect{}
	}
	if strings.HasPrefix(name, "etcd_") || strings.HasPrefix(name, "etcdspray_") {
		return suspect{true, nearest(name, knownNames()[:len(variables())])}
	}
	if slices.Contains(knownNames(), name) {
		return suspect{}
	}
	if i := slices.IndexFunc(knownNames(), func(known string) bool { return isSlip(strings.ToLower(name), known) }); i >= 0 {
		return suspect{true, knownNames()[i]}
	}
	return suspect{}
}

func unknownVariable(def *inventory.Definition, meant string) rules.Finding {
	f := rules.NewFinding("unknown-variable", deprecations.Warning, def.Name, def, def.Name+" is not a known variable, and has no effect")
	if f.Replacement = meant; meant != "" {
		f.Message += "; did you mean " + meant + "?"
	}
	return f
}

// nearest is the best guess for a name that is known to be wrong, or "".
func nearest(name string, candidates []string) string {
	meant, best := "", 1+min(4, len(name)/4)
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(name, candidate); distance < best {
			meant, best = candidate, distance
		}
	}
	return meant
}

// isSlip reports whether name looks like a mistyped known. Only the words that differ count, since a team's
// own my_version is no slip for yq_version, however much the two have in common.
func isSlip(name, known string) bool {
	const shortestName, longWord = 5, 8
	if len(known) < shortestName || len(name) > len(known)+2 || len(known) > len(name)+2 {
		return false
	}
	if strings.ReplaceAll(name, "_", "") == strings.ReplaceAll(known, "_", "") {
		return true
	}
	a, b := differingWords(name, known)
	// Numbered names, such as dns_server2, are meant.
	if a == "" || b == "" || max(len(a), len(b)) < 3 || strings.TrimRight(a, digits) == strings.TrimRight(b, digits) {
		return false
	}
	switch levenshtein.ComputeDistance(a, b) {
	case 1:
		return true
	case 2:
		swapped := slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
		return swapped || min(len(a), len(b)) >= longWord
	}
	return false
}

const digits = "0123456789"

// differingWords drops the words with which both names begin and end.
func differingWords(name, other string) (string, string) {
	a, b := strings.Split(name, "_"), strings.Split(other, "_")
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return strings.Join(a, "_"), strings.Join(b, "_")
}
