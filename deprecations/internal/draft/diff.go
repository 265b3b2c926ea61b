package draft

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/etcdspray/etcdspray/deprecations/internal/redact"
	"github.com/etcdspray/etcdspray/internal/text"
)

// Diff shows the moves, and then each file's change as a unified diff.
func (d *Draft) Diff() string {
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
		out.WriteString(udiff.Unified(from, d.Path(f.path), shown(f.before), shown(f.after)))
	}
	return out.String()
}

// shown is a file in UTF-8, with plain line ends and with its passwords masked.
func shown(content []byte) string {
	decoded, err := text.Decode(content)
	if err != nil {
		return err.Error()
	}
	return strings.Join(redact.Lines(text.Lines(decoded)), "\n")
}
