package inventory

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/inventory/internal/source"
)

const maxGroupDepth = 100

// graph is who belongs to what. Its links are names, so that it is easy to copy.
type graph struct {
	groups     map[string]*group
	hosts      map[string]*host
	groupOrder []string
	hostOrder  []string

	hasHost  map[link]bool
	hasChild map[link]Position // and where that is said
}

type link struct{ group, member string }

type group struct {
	name     string
	hosts    []string
	children []string
	parents  []string
	mentions []Position
	vars     *varSet
	priority int64
	depth    int // the longest way down from all
}

type host struct {
	name string
	// file is the source that first names the host: an absolute path or a host list.
	file string
	pos  Position
	vars *varSet
}

func newGraph() *graph {
	g := &graph{groups: map[string]*group{}, hosts: map[string]*host{}, hasHost: map[link]bool{}, hasChild: map[link]Position{}}
	g.addChild(source.All, source.Ungrouped, Position{})
	return g
}

// clone returns a graph whose links can change. It shares the variables.
func (g *graph) clone() *graph {
	c := *g
	c.groupOrder, c.hasHost, c.hasChild = slices.Clip(g.groupOrder), maps.Clone(g.hasHost), maps.Clone(g.hasChild)
	c.groups = make(map[string]*group, len(g.groups))
	for name, original := range g.groups {
		copied := *original
		copied.hosts = slices.Clone(copied.hosts)
		copied.children = slices.Clip(copied.children)
		copied.parents = slices.Clip(copied.parents)
		c.groups[name] = &copied
	}
	return &c
}

func (g *graph) hasGroup(name string) bool { return g.groups[name] != nil }

// ensureGroup returns the group, which it creates if need be.
func (g *graph) ensureGroup(name string) *group {
	if g.groups[name] == nil {
		g.groups[name] = &group{name: name, vars: &varSet{}, priority: 1}
		g.groupOrder = append(g.groupOrder, name)
	}
	return g.groups[name]
}

func (g *graph) addChild(parent, child string, pos Position) {
	if _, ok := g.hasChild[link{parent, child}]; ok {
		return
	}
	g.hasChild[link{parent, child}] = pos
	p, c := g.ensureGroup(parent), g.ensureGroup(child)
	p.children, c.parents = append(p.children, child), append(c.parents, parent)
}

func (g *graph) addMember(group, host string) {
	if !g.hasHost[link{group, host}] {
		g.hasHost[link{group, host}] = true
		owner := g.ensureGroup(group)
		owner.hosts = append(owner.hosts, host)
	}
}

// reconcile hangs loose groups under all, keeps in ungrouped exactly the hosts
// that have no other group, and measures depths.
func (g *graph) reconcile() error {
	grouped := map[string]bool{}
	for _, name := range g.groupOrder {
		if name == source.All || name == source.Ungrouped {
			continue
		}
		if len(g.groups[name].parents) == 0 {
			g.addChild(source.All, name, Position{})
		}
		for _, host := range g.groups[name].hosts {
			grouped[host] = true
		}
	}
	ungrouped := g.groups[source.Ungrouped]
	ungrouped.hosts = slices.DeleteFunc(ungrouped.hosts, func(host string) bool { return grouped[host] })
	for _, host := range g.hostOrder {
		switch {
		case grouped[host], g.hasHost[link{source.Ungrouped, host}]:
		case g.groups[host] != nil && host != source.All && host != source.Ungrouped:
			// Ansible takes the name for the group's.
			g.addChild(source.Ungrouped, host, Position{})
		default:
			g.addMember(source.Ungrouped, host)
		}
	}
	measured := map[string]bool{}
	for _, name := range g.groupOrder {
		if err := g.measure([]string{name}, measured); err != nil {
			return err
		}
	}
	return nil
}

// measure sets the depth of the last group on path, which climbs from child to parent.
func (g *graph) measure(path []string, measured map[string]bool) error {
	child := g.groups[path[len(path)-1]]
	if measured[child.name] {
		return nil
	}
	child.depth = 0
	for _, parent := range child.parents {
		if start := slices.Index(path, parent); start >= 0 {
			return g.loopError(append(slices.Clone(path[start:]), parent))
		}
		if len(path) <= maxGroupDepth {
			if err := g.measure(append(path, parent), measured); err != nil {
				return err
			}
		}
		child.depth = max(child.depth, g.groups[parent].depth+1)
		if max(child.depth, len(path)) > maxGroupDepth {
			pos := cmp.Or(g.hasChild[link{parent, child.name}], g.hasChild[link{child.name, path[max(0, len(path)-2)]}])
			return errorAt(pos, "groups are nested deeper than the limit of %d levels", maxGroupDepth)
		}
	}
	measured[child.name] = true
	return nil
}

// loopError points at the link that was written last.
func (g *graph) loopError(climb []string) error {
	slices.Reverse(climb)
	var last Position
	for i := range len(climb) - 1 {
		if pos := g.hasChild[link{climb[i], climb[i+1]}]; pos.File != "" && pos.Line >= last.Line {
			last = pos
		}
	}
	return errorAt(last, "a group contains itself: %s; remove one of these links", strings.Join(climb, " -> "))
}

// reach returns the groups that next leads to from start, nearest first.
func (g *graph) reach(start []string, next func(*group) []string) []*group {
	var found []*group
	seen := map[string]bool{}
	visit := func(names []string) {
		for _, name := range names {
			if !seen[name] {
				seen[name] = true
				found = append(found, g.groups[name])
			}
		}
	}
	visit(start)
	for done := 0; done != len(found); done++ { // found grows meanwhile
		visit(next(found[done]))
	}
	return found
}

// hostsBelow returns a group's own hosts, then those of its descendants.
func (g *graph) hostsBelow(name string) []string {
	hosts := []string{}
	seen := map[string]bool{}
	for _, descendant := range g.reach([]string{name}, func(g *group) []string { return g.children }) {
		for _, host := range descendant.hosts {
			if !seen[host] {
				seen[host] = true
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// indexMembers works out the hosts of each group, on demand, and the groups of each host.
func (inv *Inventory) indexMembers() {
	inv.members = make(map[string]func() []string, len(inv.groups))
	direct := make(map[string][]string, len(inv.hosts))
	for name, g := range inv.groups {
		inv.members[name] = sync.OnceValue(func() []string { return inv.hostsBelow(name) })
		for _, host := range g.hosts {
			direct[host] = append(direct[host], name)
		}
	}
	inv.groupsOf = make(map[string][]*group, len(inv.hosts))
	for host, names := range direct {
		groups := inv.reach(names, func(g *group) []string { return g.parents })
		slices.SortFunc(groups, func(a, b *group) int {
			return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority, b.priority), cmp.Compare(a.name, b.name))
		})
		inv.groupsOf[host] = groups[1:] // all comes first
	}
}

func namesOf(groups []*group) []string {
	names := make([]string, len(groups))
	for i, g := range groups {
		names[i] = g.name
	}
	return names
}
