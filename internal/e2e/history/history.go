// Package history checks that what clients have seen of some keys is linearizable.
// A restore is the one permitted break: at one moment of its command, all keys go back to what they held at one moment of the backup.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

// Keys is how many keys the clients share. They start empty.
const Keys = 3

// Kind is what an operation does.
type Kind string

// A Restore without an earlier Backup empties the keys.
const (
	Read           Kind = "read"
	Write          Kind = "write"
	CompareAndSwap Kind = "compare-and-swap"
	Backup         Kind = "backup"
	Restore        Kind = "restore"
)

// Operation is one request, or one command.
type Operation struct {
	Client string
	Kind   Kind
	Key    int
	// Value is what it writes, and no other operation writes the same. CompareAndSwap does so only where it finds Expected.
	Value, Expected string
	// Found is what the key held just before.
	Found string
	// Failed tells that there was no answer, so it may or may not have had its effect.
	Failed       bool
	Began, Ended time.Duration
}

func (o Operation) String() string {
	text := fmt.Sprintf("%s to %s: %s: %s", o.Began.Round(time.Millisecond), o.Ended.Round(time.Millisecond), o.Client, o.Kind)
	if o.isRequest() {
		text += fmt.Sprintf(" key=%d value=%q expected=%q found=%q", o.Key, o.Value, o.Expected, o.Found)
	}
	return fmt.Sprint(text, " failed=", o.Failed)
}

func (o Operation) isRequest() bool { return o.Kind != Backup && o.Kind != Restore }

type state struct{ live, saved [Keys]string }

// after lists the states that an operation can leave.
func (s state) after(o Operation) []state {
	next := s
	switch now := s.live[o.Key]; {
	case o.Kind == Backup:
		next.saved = s.live
	case o.Kind == Restore:
		next.live = s.saved
	case !o.Failed && o.Found != now:
		return nil
	case o.Kind == Write, o.Kind == CompareAndSwap && o.Expected == now:
		next.live[o.Key] = o.Value
	}
	if o.Failed && !o.isRequest() {
		return []state{next, s}
	}
	return []state{next}
}

// settle decides about the requests that failed, which would each double the search.
// Every answer tells what it found, so a write that nobody found made no difference, and one that was found was done by then.
func settle(all []Operation) []Operation {
	firstFound := map[string]time.Duration{}
	for _, o := range all {
		if earlier, ok := firstFound[o.Found]; !o.Failed && o.Found != "" && (!ok || o.Ended < earlier) {
			firstFound[o.Found] = o.Ended
		}
	}
	var settled []Operation
	for _, o := range all {
		if o.Failed && o.isRequest() {
			found, ok := firstFound[o.Value]
			if !ok {
				continue
			}
			o.Ended = max(o.Began, found)
		}
		settled = append(settled, o)
	}
	return settled
}

const searchTimeout = 2 * time.Minute

// Check fails with the operations around the first one that no order explains.
func Check(all []Operation) error {
	all = settle(all)
	slices.SortFunc(all, func(a, b Operation) int { return cmp.Compare(a.Ended, b.Ended) })
	timed := make([]porcupine.Operation, len(all))
	for i, o := range all {
		timed[i] = porcupine.Operation{Input: o, Call: int64(o.Began), Return: int64(o.Ended)}
	}
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{state{}} },
		Step: func(before, input, _ any) (next []any) {
			s, _ := before.(state)
			o, _ := input.(Operation)
			for _, after := range s.after(o) {
				next = append(next, after)
			}
			return next
		},
	}
	switch result, info := porcupine.CheckOperationsVerbose(model.ToModel(), timed, searchTimeout); result {
	case porcupine.Illegal:
		return fmt.Errorf("the history is not linearizable:\n%s", explain(all, info.PartialLinearizations()[0]))
	case porcupine.Unknown:
		return errors.New("the search for an order of the history has timed out")
	default:
		return nil
	}
}

// explain takes the orders that were found of parts of the history.
func explain(all []Operation, orders [][]int) string {
	longest := slices.MaxFunc(append(orders, nil), func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
	stuck := 0
	for slices.Contains(longest, stuck) {
		stuck++
	}
	var commands, requests []string
	for i, o := range all {
		if !o.isRequest() {
			commands = append(commands, o.String())
		} else if i < stuck && o.Key == all[stuck].Key {
			requests = append(requests, o.String())
		}
	}
	const shown = 8
	lines := slices.Concat(commands, requests[max(0, len(requests)-shown):])
	return strings.Join(append(lines, "no place for "+all[stuck].String()), "\n")
}
