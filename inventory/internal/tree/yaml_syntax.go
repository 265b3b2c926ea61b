package tree

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
)

var (
	errSecondDocument = errors.New(`a second document starts here; Ansible reads only one per file, so remove the "---" line`)

	yamlErrorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
	bareTemplate    = regexp.MustCompile(`[:-]\s+\{[{%]`)
)

// compose returns the root of the one document in src, or nil if there is none.
func compose(src string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(src))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	switch err := decoder.Decode(&second); {
	case err == nil:
		return nil, errSecondDocument
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return first.Content[0], nil
}

// syntaxError puts err on the line that causes it. The library names the start of the
// enclosing block, or no line, so look for the shortest prefix that fails alike.
func syntaxError(src string, err error) error {
	lines := slices.Collect(strings.Lines(src))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, again := compose(strings.Join(lines[:i+1], ""))
		return again != nil && again.Error() == err.Error()
	})
	if at > 0 && strings.Contains(lines[at-1], ":\u00a0") { // which made that line run on into this one
		at--
	}
	return input.Errorf(at+1, "invalid YAML: %s", explain(yamlErrorPrefix.ReplaceAllString(err.Error(), ""), lines[at]))
}

func explain(problem, line string) string {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		return `this alias has no anchor; if the value starts with "*", put it in quotes`
	case strings.HasPrefix(problem, "exceeded max depth"):
		return errTooDeep.Error()
	case strings.Contains(indent, "\t"):
		return problem + "; indent with spaces, not tabs"
	case strings.Contains(line, "\u00a0"):
		return problem + "; replace the no-break spaces (U+00A0) on this line with plain ones"
	case bareTemplate.MatchString(line):
		return problem + `; a value that starts with a template needs quotes: "{{ name }}"`
	case strings.HasPrefix(line, "```"):
		return problem + "; remove the Markdown fence"
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="):
		return problem + "; resolve the merge conflict"
	case strings.HasPrefix(problem, "did not find expected key"), strings.HasPrefix(problem, "mapping values"):
		return problem + "; check the indentation and the quotes"
	}
	return problem
}

// places maps the library's lines, which also end at U+0085, U+2028 and U+2029,
// to an editor's. It is nil where the two agree.
type places []struct{ line, indent int }

const unicodeBreaks = "\u0085\u2028\u2029"

func newPlaces(src string) places {
	if !strings.ContainsAny(src, unicodeBreaks) {
		return nil
	}
	p := places{{line: 1}}
	here := p[0]
	for _, r := range src {
		here.indent++
		if r == '\n' {
			here.line, here.indent = here.line+1, 0
		}
		if r == '\n' || strings.ContainsRune(unicodeBreaks, r) {
			p = append(p, here)
		}
	}
	return p
}

func (p places) of(y *yaml.Node) (line, column int) {
	if y.Line < 1 || y.Line > len(p) {
		return y.Line, y.Column
	}
	start := p[y.Line-1]
	return start.line, start.indent + y.Column
}
