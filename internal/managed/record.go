package managed

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/tasks"
)

// RecordFile lists, by program, the paths of the fields that the inventory has set on the host.
const RecordFile = spec.StateDir + "/managed-fields.json"

type record map[string][][]string

// leftOutSuffix follows a program's name for the fields that the inventory has asked to leave out.
const leftOutSuffix = "/left-out"

// recordOn is empty for a file that cannot be read, with which only what is set now counts.
func recordOn(h *host.Host) record {
	var r record
	if json.Unmarshal(h.Files[RecordFile], &r) != nil || r == nil {
		return record{}
	}
	return r
}

func (r record) encode() []byte {
	r = maps.Clone(r)
	maps.DeleteFunc(r, func(_ string, paths [][]string) bool { return len(paths) == 0 })
	text, _ := json.Marshal(r)
	return append(text, '\n')
}

func union(lists ...[][]string) [][]string {
	all := slices.Concat(lists...)
	slices.SortFunc(all, slices.Compare)
	return slices.CompactFunc(all, slices.Equal)
}

// IsSet reports whether the inventory sets a variable for a host.
type IsSet func(host, variable string) bool

// Any reports whether it sets any of some.
func (isSet IsSet) Any(host string, variables ...string) bool {
	return slices.ContainsFunc(variables, func(name string) bool { return isSet(host, name) })
}

// Result is what a component's planner gives for a running cluster.
type Result struct {
	tasks.Result
	Differences []spec.Difference
	// records holds, by host, what the inventory sets now.
	records map[string]record
}

// Select keeps the fields that the inventory manages on a host, and notes them for its record.
// Those that are gone from all come first, to be left out.
func (r *Result) Select(isSet IsSet, h *host.Host, program string, all []Field) []Field {
	stored := recordOn(h)
	given := stored[program]
	before := union(given, stored[program+leftOutSuffix])
	var selected []Field
	for _, path := range before {
		isWithin := func(f Field) bool { return slices.Equal(f.Path[:min(len(path), len(f.Path))], path) }
		if !slices.ContainsFunc(all, isWithin) {
			selected = append(selected, Field{Path: path, WasGiven: hasPath(given, path)})
		}
	}
	var withValue, leftOut [][]string
	for _, f := range all {
		isAsked := isSet.Any(h.Name, f.Variables...)
		if isAsked && f.Value != nil {
			withValue = append(withValue, f.Path)
		} else if isAsked {
			leftOut = append(leftOut, f.Path)
		}
		if f.WasGiven = hasPath(given, f.Path); isAsked || hasPath(before, f.Path) {
			selected = append(selected, f)
		}
	}
	r.note(h.Name, program, withValue)
	r.note(h.Name, program+leftOutSuffix, leftOut)
	return selected
}

func hasPath(paths [][]string, path []string) bool {
	return slices.ContainsFunc(paths, func(other []string) bool { return slices.Equal(other, path) })
}

func (r *Result) note(host, program string, paths [][]string) {
	if r.records == nil {
		r.records = map[string]record{}
	}
	if r.records[host] == nil {
		r.records[host] = record{}
	}
	r.records[host][program] = union(paths)
}

// PlanRecords brings the hosts' records up to date. A field enters the record before it is changed, and leaves it afterwards,
// so that a run which is cut short forgets none.
func PlanRecords(hosts []*host.Host, results ...Result) (before, after []tasks.Task) {
	for _, h := range hosts {
		stored, during, final := recordOn(h), recordOn(h), recordOn(h)
		for _, result := range results {
			for program, paths := range result.records[h.Name] {
				during[program], final[program] = union(stored[program], paths), paths
			}
		}
		before = append(before, recordTask(h, "record which settings the inventory has", stored, during)...)
		after = append(after, recordTask(h, "forget the settings that the inventory no longer has", during, final)...)
	}
	return before, after
}

func recordTask(h *host.Host, name string, from, to record) []tasks.Task {
	if bytes.Equal(from.encode(), to.encode()) {
		return nil
	}
	return []tasks.Task{h.Task("settings.record", name, h.Write(host.File{Path: RecordFile, Mode: 0o644, Content: to.encode()}))}
}
