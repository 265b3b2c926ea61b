package etcd

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// A host that is in neither the member list nor the groups would not be looked at again, and would keep its data and keys.
// So the other members' hosts hold a note, with the host's name in its own and the member's inside, until the host is cleared.
const leavingPrefix = spec.StateDir + "/leaving-"

func leavingNote(hostName string) string { return leavingPrefix + url.PathEscape(hostName) }

// leavers maps the hosts whose removal was cut short to the names that their members had.
func (s *State) leavers() map[string]string {
	leavers := map[string]string{}
	for _, h := range s.hosts {
		for file, content := range h.Files {
			if escaped, ok := strings.CutPrefix(file, leavingPrefix); ok {
				name, _ := url.PathUnescape(escaped)
				leavers[name] = strings.TrimSpace(string(content))
			}
		}
	}
	return leavers
}

// Leavers lists the hosts whose removal was cut short.
func (s *State) Leavers() []string { return slices.Sorted(maps.Keys(s.leavers())) }

// formerHostOf turns the name of a member whose removal was cut short into its host's, and leaves any other as it is.
func (s *State) formerHostOf(name string) string {
	for hostName, member := range s.leavers() {
		if member == name {
			return hostName
		}
	}
	return name
}

// isLeaving passes over a host that has since been given to another cluster.
func (r *rollout) isLeaving(s *site) bool {
	_, noted := r.leaving[s.host.Name]
	return noted && (s.defined == nil || r.wasOurs(s))
}

// departs reports that the plan clears a seat's host for good.
func (r *rollout) departs(x *seat) bool { return x.usable && !x.isVoter() && r.wiped(x) }

// planNotes writes the notes before anything else, and deletes them after all else.
func (r *rollout) planNotes() {
	var notes []host.File
	var settled []string
	for _, x := range r.board.where(r.departs) {
		if m := r.occupants[x].member; m != nil {
			notes = append(notes, host.File{Path: leavingNote(x.name), Mode: 0o644, Content: []byte(m.label() + "\n")})
		}
	}
	for _, name := range r.state.Leavers() {
		if r.settles(name) {
			settled = append(settled, leavingNote(name))
		}
	}
	for _, s := range r.sites {
		if !s.host.Usable() {
			continue
		}
		done := slices.DeleteFunc(slices.Clone(settled), func(note string) bool { return !s.host.Exists(note) })
		if stays := r.board.has(func(x *seat) bool { return x.name == s.host.Name && x.isVoter() }); stays && notes != nil {
			r.setup = append(r.setup, s.host.Task("note who is leaving", s.host.Write(notes...)))
			for _, note := range notes {
				done = append(done, note.Path)
			}
		}
		if len(done) > 0 {
			r.Last = append(r.Last, s.host.Task("drop the note of who was leaving", s.host.Remove(done...)))
		}
	}
}

// settles reports whether this plan is the end of a removal that was cut short, and warns if the host is not cleared.
func (r *rollout) settles(name string) bool {
	s := r.site(name)
	switch {
	case r.board.has(func(x *seat) bool { return x.name == name && (x.isVoter() || r.departs(x)) }):
	case r.Frozen || !r.Prune && r.state.formerHostOf(r.Remove) != name:
		r.warnf("the removal of %s was cut short; `etcdspray member remove %[1]s --yes` or `apply --prune` finishes it", name)
		return false
	case s == nil || !s.host.Usable():
		r.warnUncleared(name)
	}
	return true
}

func (r *rollout) warnUncleared(name string) {
	r.warnf("%s is out of reach or not in the inventory, so its host keeps the old data and keys; wipe it before it is used again", name)
}

// departure moves the keys aside on a host that has left, unless Kubernetes there shares them.
func (r *rollout) departure(s *site) []tasks.Task {
	found := certPaths(s.host, r.want.Hosts[s.host.Name])
	if k := r.want.Kubernetes; r.service != spec.MainService || len(found) == 0 || k != nil && k.HasNode(s.host.Name) {
		return nil
	}
	return []tasks.Task{s.host.Task("move etcd's certificates aside", s.host.Run(host.MoveAside(r.Stamp, found...)), s.host.Remove(labelFile))}
}
