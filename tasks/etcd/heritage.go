package etcd

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/etcdflag"
	"github.com/etcdspray/etcdspray/internal/spec"
)

// An adopted cluster keeps every setting of which the inventory says nothing, be it a larger quota or a flag
// added by hand. When we write its files, a comment lists those settings, so that they outlive the adoption.
const keptComment = "# Kept as they were found, until the inventory sets them: "

var keptLine = regexp.MustCompile("(?m)^" + keptComment + "(.*)$")

// inherit gives a member its kept settings, once, and returns their names.
func (c *cluster) inherit(s *site, m *spec.Member) []string {
	if s.heir != m {
		kept := c.heritage(s, m)
		m.Keep(kept)
		s.heir, s.kept = m, slices.Concat(slices.Sorted(maps.Keys(kept)), s.inheritEnvironment(m))
	}
	return s.kept
}

// inheritEnvironment keeps the variables that are not etcd's own, such as GOGC.
func (s *site) inheritEnvironment(m *spec.Member) (names []string) {
	if s.defined == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.defined.environment)) {
		_, isSet := m.Environment[name]
		if !isSet && (!s.defined.ours || slices.Contains(s.defined.keptNames(m), name)) {
			m.Environment[name], names = s.defined.environment[name], append(names, name)
		}
	}
	return names
}

// noteLosses names what a member's new files leave out, so that nothing that someone has added goes in silence.
func (p *planner) noteLosses(s *site, next *definition) {
	if s.defined == nil {
		return
	}
	if lost := s.definedRuntime().losses(next); lost != nil {
		p.notef("%s: the new files of %s do not keep %s", s.host.Name, s.service.Name, strings.Join(lost, "; "))
	}
	if dropIns := (unit{s}).dropIns(); dropIns != nil && next.kind != spec.TypeKubeadm {
		p.notef("%s: these go on applying to %s: %s", s.host.Name, s.service.Name, strings.Join(dropIns, ", "))
	}
}

// define gives the definition that a member should have on a site.
func (c *cluster) define(s *site, m *spec.Member, start spec.Start) *definition {
	return s.defineKeeping(m, start, c.inherit(s, m))
}

func (s *site) defineKeeping(m *spec.Member, start spec.Start, kept []string) *definition {
	r, files := s.runtime(m.Host.Type), map[string][]byte{}
	for i, f := range r.files(m, start) {
		if i == 0 && len(kept) > 0 {
			f.Content = append(f.Content, keptComment+strings.Join(kept, " ")+"\n"...)
		}
		files[f.Path] = f.Content
	}
	d := r.read(files)
	d.version = m.Host.Version
	return d
}

// heritage gives the kept settings of a member or, for a newcomer, of a peer. An empty one stays unset.
func (c *cluster) heritage(s *site, m *spec.Member) etcdflag.Settings {
	isSource := func(s *site) bool { return s.defined != nil && s.hasData && !c.isStranger(s) }
	i := slices.IndexFunc(c.sites, isSource)
	if !isSource(s) && i < 0 {
		return nil
	}
	if !isSource(s) {
		s = c.sites[i]
	}
	d, kept := s.defined, etcdflag.Settings{}
	sameAddress := d.settings["initial-advertise-peer-urls"] == m.Settings["initial-advertise-peer-urls"]
	for _, name := range d.keptNames(m) {
		isListener := strings.HasPrefix(name, "listen-")
		_, isVariable := d.environment[name]
		if !m.Asks(name) && !isVariable && name != "force-new-cluster" && (!isListener || sameAddress && d.kind == m.Host.Type) {
			kept[name] = d.written[name]
		}
	}
	// etcd refuses to start unless these two fit each other.
	if m.Asks("heartbeat-interval") || m.Asks("election-timeout") {
		delete(kept, "heartbeat-interval")
		delete(kept, "election-timeout")
	}
	return kept
}

func (d *definition) keptNames(m *spec.Member) []string {
	if !d.ours {
		return etcdflag.Differences(d.written, m.Settings, m.Host.Version.Minor)
	}
	if match := keptLine.FindSubmatch(d.files[0].Content); match != nil {
		return strings.Fields(string(match[1]))
	}
	return nil
}
