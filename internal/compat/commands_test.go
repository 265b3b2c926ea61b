package compat

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// commands maps a command line, such as "etcdspray member remove", to its own and its inherited flags.
type commands map[string]flags

type flags map[string]flag

type flag struct {
	Shorthand, Type, Default string
	// WithoutValue is what the flag means when no value follows it. If it is empty, the flag takes the next argument.
	WithoutValue string
	Required     bool
}

// commandChanges lists what would break a command line that worked before.
func commandChanges(before, after commands) []string {
	var changes []string
	for _, command := range slices.Sorted(maps.Keys(before)) {
		newFlags, exists := after[command]
		if !exists {
			changes = append(changes, command+": removed")
			continue
		}
		for _, change := range flagChanges(before[command], newFlags) {
			changes = append(changes, command+" "+change)
		}
	}
	return changes
}

func flagChanges(before, after flags) []string {
	var changes []string
	for name, old := range before {
		current, exists := after[name]
		if !exists {
			changes = append(changes, "--"+name+": removed")
			continue
		}
		compare := func(what, was, is string) {
			if was != is {
				changes = append(changes, fmt.Sprintf("--%s: %s changed from %q to %q", name, what, was, is))
			}
		}
		if old.Shorthand != "" {
			compare("shorthand", old.Shorthand, current.Shorthand)
		}
		compare("type", old.Type, current.Type)
		compare("default", old.Default, current.Default)
		compare("meaning without a value", old.WithoutValue, current.WithoutValue)
	}
	for name, current := range after {
		if current.Required && !before[name].Required {
			changes = append(changes, "--"+name+": now required")
		}
	}
	slices.Sort(changes)
	return changes
}

func TestCommandChanges(t *testing.T) {
	backupWith := func(all flags) commands { return commands{"backup": all} }
	output := func(f flag) commands { return backupWith(flags{"output": f}) }
	plain := flag{Type: "string"}
	for _, test := range []struct {
		name          string
		before, after commands
		want          []string
	}{
		{"added command", commands{}, output(flag{Required: true}), nil},
		{"added flag", backupWith(nil), output(plain), nil},
		{"added shorthand", output(flag{}), output(flag{Shorthand: "o"}), nil},
		{"no longer required", output(flag{Required: true}), output(flag{}), nil},
		{"removed command", output(plain), commands{}, []string{"backup: removed"}},
		{"removed flag", output(plain), backupWith(nil), []string{"backup --output: removed"}},
		{"added required flag", backupWith(nil), output(flag{Required: true}), []string{"backup --output: now required"}},
		{
			"removed shorthand", output(flag{Shorthand: "o"}), output(flag{}),
			[]string{`backup --output: shorthand changed from "o" to ""`},
		},
		{
			"changed type and default", output(plain), output(flag{Type: "int", Default: "0"}),
			[]string{`backup --output: default changed from "" to "0"`, `backup --output: type changed from "string" to "int"`},
		},
		{
			"optional value", output(flag{}), output(flag{WithoutValue: "-"}),
			[]string{`backup --output: meaning without a value changed from "" to "-"`},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, commandChanges(test.before, test.after)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
