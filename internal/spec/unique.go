package spec

import "slices"

// Unique joins lists, keeping the first of each text and none that is empty.
func Unique(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{"": true}
	for _, text := range slices.Concat(lists...) {
		if !seen[text] {
			all = append(all, text)
			seen[text] = true
		}
	}
	return all
}
