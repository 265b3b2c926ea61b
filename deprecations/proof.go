package deprecations

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/rules"
	"github.com/etcdspray/etcdspray/inventory"
)

// A proof compares two readings of an inventory, from before and after a change.
// It trusts nothing that the remedy did: it finds the changed definitions itself.
type proof struct {
	before, after side
	// removed is the variable that the change is meant to remove, if any.
	// For its successor, empty is as good as unset.
	removed, successor   string
	renamesGroupOrFilter bool            // the change is one that fingerprints are blind to
	changed              map[string]bool // variables whose definitions differ
	currentNames         *strings.Replacer
	member               map[string]bool // by host of the cluster: whether it is in etcd
}

type side struct {
	*checker
	// withPlaceholders has a placeholder for each variable that only a playbook would define.
	withPlaceholders *inventory.Resolver
}

// prove returns how a change that fixes an issue would alter some host, or nil if it does not.
func prove(before, after *checker, fixed *issue) error {
	kind := fixed.rule.Kind
	p := &proof{currentNames: before.currentNames(), renamesGroupOrFilter: kind == rules.Group || kind == rules.Filter}
	if kind == rules.Removal || kind == rules.Rename || kind == rules.List || fixed.Rule == kubeadmEnabledRule {
		p.removed, p.successor = fixed.Name, fixed.rule.Replacement(fixed.Name)
	}
	defaults := placeholders(before, after)
	p.before = side{before, mappingResolver(before.view, defaults)}
	p.after = side{after, mappingResolver(after.view, defaults)}
	p.changed = p.changedNames()
	_, p.member = clusterHosts(before.view)

	if err := p.sameGroups(); err != nil {
		return err
	}
	hosts := before.view.Hosts()
	for _, name := range p.affectedNames() {
		for _, host := range hosts {
			if err := p.sameValue(host, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// currentNames renames legacy groups and filters.
func (c *checker) currentNames() *strings.Replacer {
	var pairs []string
	for _, rule := range c.rules.All {
		if rule.Kind == rules.Group || rule.Kind == rules.Filter {
			for i, to := range rule.To {
				pairs = append(pairs, to, to, rule.Names[i], to)
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// anyVersion stands in for a default version, with or without its v.
const anyVersion = "0.0.987654321"

func placeholders(before, after *checker) map[string]any {
	values := map[string]any{}
	for _, d := range slices.Concat(before.defs, after.defs) {
		for _, name := range d.References() {
			switch rule := before.ruleOfKind(name, rules.Version, rules.Rename); {
			case rule == nil:
				values[name] = "<" + name + ">"
			case rule.Kind == rules.Version:
				values[name] = anyVersion
			default:
				to := rule.Replacement(name)
				values[name], values[to] = "{{ "+to+" }}", "<"+to+">"
			}
		}
	}
	values[typeVar] = defaultType
	return values
}

// fingerprint is the same for a definition that a change left alone, or in which it only renamed a group or a filter.
func (p *proof) fingerprint(d *inventory.Definition) string {
	if d == nil {
		return ""
	}
	if value, literal := d.Literal(); literal {
		return fmt.Sprint(d.Scope, p.currentNames.Replace(d.Owner), encode(value))
	}
	return fmt.Sprint(d.Scope, p.currentNames.Replace(d.Owner+" "+d.Text), d.References())
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value) // not a number, or infinite
	}
	return string(data)
}

func (p *proof) changedNames() map[string]bool {
	surplus := map[[2]string]int{}
	for _, d := range p.before.defs {
		surplus[[2]string{d.Name, p.fingerprint(d)}]++
	}
	for _, d := range p.after.defs {
		surplus[[2]string{d.Name, p.fingerprint(d)}]--
	}
	changed := map[string]bool{}
	for key, n := range surplus {
		if n != 0 {
			changed[key[0]] = true
		}
	}
	changed[typeVar] = changed[typeVar] || changed[kubeadmEnabledVar]
	for name, predecessors := range p.before.rules.Renamed {
		changed[name] = changed[name] || slices.ContainsFunc(predecessors, func(old rules.Predecessor) bool { return changed[old.Name] })
	}
	return changed
}

// affectedNames lists the variables whose values the change could have affected.
func (p *proof) affectedNames() []string {
	names := map[string]bool{}
	for name, changed := range p.changed {
		if changed {
			names[name] = true
		}
	}
	for name := range p.before.byName {
		if p.renamesGroupOrFilter || slices.ContainsFunc(p.before.needs(name), p.mayHaveChanged) {
			names[name] = true
		}
	}
	names[typeVar] = true
	delete(names, p.removed)
	return slices.Sorted(maps.Keys(names))
}

// mayHaveChanged is also true for what a fingerprint cannot see into: collections
// of templates, vaulted files, and variables that are named at run time.
func (p *proof) mayHaveChanged(name string) bool {
	return p.changed[name] || name == "vars" || name == "hostvars" ||
		slices.ContainsFunc(p.before.byName[name], func(d *inventory.Definition) bool {
			return d.Text == "" && len(d.References()) > 0 || callsLookup.MatchString(d.Text)
		})
}

func (p *proof) sameGroups() error {
	before, after := p.before.view, p.after.view
	if !slices.Equal(slices.Sorted(slices.Values(before.Hosts())), slices.Sorted(slices.Values(after.Hosts()))) {
		return errors.New("the list of hosts would change")
	}
	for _, group := range []string{etcdGroup, "kube_control_plane"} {
		if !slices.Equal(before.Group(group), after.Group(group)) {
			return fmt.Errorf("the hosts of %s, or their order, would change", group)
		}
	}
	for _, host := range before.Hosts() {
		if !slices.Equal(p.currentGroups(p.before, host), p.currentGroups(p.after, host)) {
			return fmt.Errorf("the groups of %s would change", host)
		}
	}
	return nil
}

func (p *proof) currentGroups(s side, host string) []string {
	names := groupsOf(s.Vars, host)
	for i, name := range names {
		names[i] = p.currentNames.Replace(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sameValue compares a variable as it is, else with placeholders. What cannot be
// evaluated even so must not depend on anything that changed.
func (p *proof) sameValue(host, name string) error {
	for _, vars := range [][2]*inventory.Resolver{
		{p.before.Vars, p.after.Vars},
		{p.before.withPlaceholders, p.after.withPlaceholders},
	} {
		was, err := p.effective(vars[0], host, name)
		if err != nil {
			continue
		}
		is, err := p.effective(vars[1], host, name)
		if err == nil && (is == was || is == doubledPrefix.ReplaceAllString(was, "$1$2")) {
			return nil
		}
		if !p.volatile(host, name, was, vars[0]) {
			return fmt.Errorf("%s would change on %s", name, host)
		}
		break
	}
	if !slices.ContainsFunc(p.before.needs(name), func(used string) bool {
		return p.changed[used] || p.fingerprint(winner(p.before.view, host, used)) != p.fingerprint(winner(p.after.view, host, used))
	}) {
		return nil
	}
	return fmt.Errorf("%s depends on it, and cannot be evaluated offline", name)
}

// volatile reports whether a value differs from one evaluation to the next, as a random one does.
func (p *proof) volatile(host, name, was string, vars *inventory.Resolver) bool {
	defaults := map[string]any{typeVar: defaultType}
	if vars == p.before.withPlaceholders {
		defaults = placeholders(p.before.checker, p.after.checker)
	}
	again, err := p.effective(mappingResolver(p.before.view, defaults), host, name)
	return err == nil && again != was
}

var (
	// doubledPrefix is what a current template makes of an old version; a fix removes it.
	doubledPrefix = regexp.MustCompile(`([^a-z]v)v(\d)`)
	algorithm     = regexp.MustCompile(`^sha\d+:`)
)

// effective is a variable's value in a form in which the old and the new way to write it are equal.
func (p *proof) effective(vars *inventory.Resolver, host, name string) (string, error) {
	value, defined, err := vars.Lookup(host, name)
	if err != nil {
		return "", err
	}
	if !defined || name == p.successor && isEmpty(value.Data) {
		return "", nil
	}
	text, isText := value.Data.(string)
	member, inCluster := p.member[host]
	switch {
	case name == typeVar && !member:
		return fmt.Sprint(inCluster && text == kubeadmType), nil
	case isText && p.before.isVersion(name):
		value.Data = strings.TrimPrefix(text, "v")
	case isText && p.before.ruleOfKind(name, rules.Checksum) != nil:
		value.Data = algorithm.ReplaceAllString(text, "")
	}
	return strings.ReplaceAll(encode(value.Data), "v"+anyVersion, anyVersion), nil
}
