package resolve

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// nearest is the best guess for a name that is known to be wrong, or "".
func nearest(name string, candidates []string) string {
	meant := ""
	best := 1 + min(4, len(name)/4)
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(name, candidate); distance < best {
			meant, best = candidate, distance
		}
	}
	return meant
}

// isTypo reports whether name looks like a mistyped known. Only the words that differ count, since a team's
// own my_version is not a typo for yq_version, however much the two have in common.
func isTypo(name, known string) bool {
	const shortestName, longWord = 5, 8
	if len(known) < shortestName || len(name) > len(known)+2 || len(known) > len(name)+2 {
		return false
	}
	if strings.ReplaceAll(name, "_", "") == strings.ReplaceAll(known, "_", "") {
		return true
	}
	a, b := differingWords(name, known)
	if a == "" || b == "" || max(len(a), len(b)) < 3 {
		return false
	}
	// Numbered names, such as dns_server2, are deliberate.
	if strings.TrimRight(a, digits) == strings.TrimRight(b, digits) {
		return false
	}
	switch levenshtein.ComputeDistance(a, b) {
	case 1:
		return true
	case 2:
		swapped := slices.Equal(sortedLetters(a), sortedLetters(b))
		return swapped || min(len(a), len(b)) >= longWord
	}
	return false
}

func sortedLetters(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }

const digits = "0123456789"

// differingWords drops the words with which both names begin and end.
func differingWords(name, other string) (string, string) {
	a, b := strings.Split(name, "_"), strings.Split(other, "_")
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return strings.Join(a, "_"), strings.Join(b, "_")
}
