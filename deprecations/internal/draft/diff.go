package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/deprecations/internal/edit"
	"github.com/etcdspray/etcdspray/deprecations/internal/redact"
)

// Diff shows the moves, and then each file's change as a unified diff. It has
// no lines of context, as any of them might be part of a secret.
func (d *Draft) Diff() (string, error) {
	var out strings.Builder
	for _, s := range d.steps {
		if s.to != "" {
			fmt.Fprintf(&out, "rename %s => %s\n", s.path, s.to)
		}
	}
	for _, f := range slices.SortedFunc(maps.Values(d.files), func(a, b file) int { return cmp.Compare(a.path, b.path) }) {
		from := f.path
		if f.created {
			from = "/dev/null"
		}
		before, after := shown(f.before), shown(f.after)
		diff, err := udiff.ToUnified(from, d.Path(f.path), before, udiff.Lines(before, after), 0)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(diff) {
			if strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ") {
				out.WriteString(line)
			} else {
				out.WriteString(line[:1] + redact.Line(strings.TrimSuffix(line[1:], "\n")) + "\n")
			}
		}
	}
	return out.String(), nil
}

// shown is a file in UTF-8, with plain line ends.
func shown(content []byte) string {
	doc := edit.Parse(content)
	lines := make([]string, doc.Len())
	for i := range lines {
		lines[i] = doc.Line(i + 1)
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "\ufffd")
}
