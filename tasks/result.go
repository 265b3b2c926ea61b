package tasks

import (
	"cmp"
	"fmt"
	"slices"
)

// Result is what planning gives: a plan, and what to know about it.
type Result struct {
	Plan Plan
	Remarks
}

// Add puts another result after this one.
func (r *Result) Add(next Result) {
	r.Plan.Append(next.Plan)
	r.Merge(next.Remarks)
}

// Remarks are what a planner has to say beside its tasks.
type Remarks struct {
	// Then is set when the hosts must be observed again after the plan. It says what is left to do.
	Then string
	// Warnings tell what the plan leaves undone.
	Warnings []string
	// Notes tell what else to know before it runs, such as what will be lost.
	Notes []string
	// Faults tell what is wrong within the plan's scope, and is fixed by none of its tasks.
	Faults []string
}

// Warnf adds a warning, unless it is there.
func (r *Remarks) Warnf(format string, args ...any) {
	r.Warnings = appendNew(r.Warnings, fmt.Sprintf(format, args...))
}

// Notef adds a note, unless it is there.
func (r *Remarks) Notef(format string, args ...any) {
	r.Notes = appendNew(r.Notes, fmt.Sprintf(format, args...))
}

// Merge adds the remarks of another planner.
func (r *Remarks) Merge(other Remarks) {
	r.Then = cmp.Or(r.Then, other.Then)
	r.Warnings = appendNew(r.Warnings, other.Warnings...)
	r.Notes = appendNew(r.Notes, other.Notes...)
	r.Faults = appendNew(r.Faults, other.Faults...)
}

func appendNew(list []string, messages ...string) []string {
	for _, message := range messages {
		if !slices.Contains(list, message) {
			list = append(list, message)
		}
	}
	return list
}
