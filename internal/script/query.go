package script

import (
	"maps"
	"slices"
)

// Query asks a host many things at once. A path that ends in /* stands for the files directly in that directory.
type Query struct {
	// Boundary starts each answer.
	Boundary                            string
	Certificates, Files, Scripts, Exist []string
	// Outputs may fail, and Probes report it if they do.
	Outputs, Probes map[string]Script
}

// Script prints the answers.
func (q Query) Script() Script {
	show := func(function string, paths []string) Script {
		if len(paths) == 0 {
			return Script{}
		}
		return Command("expand", prepend(paths, function)...)
	}
	parts := []Script{
		source("query.sh", q.Boundary),
		show("show_certificates", q.Certificates),
		// A key that is asked for by name comes later, and so is read whole.
		show("show", q.Files),
		show("show_present", q.Exist),
		show("show_scripts", q.Scripts),
		show("show_modes", slices.Concat(q.Certificates, q.Files, q.Scripts, q.Exist)),
	}
	for _, name := range slices.Sorted(maps.Keys(q.Outputs)) {
		parts = append(parts, Command("show_output", name, q.Outputs[name].text))
	}
	for _, name := range slices.Sorted(maps.Keys(q.Probes)) {
		parts = append(parts, Command("show_probe", name, q.Probes[name].text))
	}
	return Join(append(parts, Command("exit", "0"))...)
}
