package deprecations

import (
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/edit"
)

const (
	silencer  = "etcdspray:ignore"
	everyRule = "*"
)

var silencingComment = regexp.MustCompile(`(^\s*[#;]|\s#)(?:.*?[#\s])??` + silencer + `(-file)?(?:[ =]+([\w-]+(?:, *[\w-]+)*))?(?:\s|$)`)

// silencingComments reads comments such as "# etcdspray:ignore rule,rule". One
// that stands alone is for the next line that is not a comment.
func silencingComments(doc *edit.Document) map[int][]string {
	if !strings.Contains(doc.Text(), silencer) {
		return nil
	}
	silenced := map[int][]string{}
	for n := 1; n <= doc.Len(); n++ {
		match := silencingComment.FindStringSubmatch(doc.Line(n))
		if match == nil {
			continue
		}
		words := strings.Fields(strings.ReplaceAll(match[3], ",", " "))
		if len(words) == 0 || words[0] == "--" {
			words = []string{everyRule}
		}
		line := n
		for isComment(doc.Line(line)) {
			line++
		}
		if match[2] != "" {
			line = 0
		}
		silenced[line] = append(silenced[line], words...)
	}
	return silenced
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";")
}

func (s *sources) silences(f Finding) bool {
	if f.Line == 0 {
		return false
	}
	silenced := s.file(f.File).silenced
	return slices.ContainsFunc(slices.Concat(silenced[0], silenced[f.Line]), func(word string) bool {
		return word == everyRule || word == f.Rule || word == f.Name
	})
}

func (c *checker) silenced(f Finding) bool {
	return slices.Contains(c.Ignore, f.Rule) || slices.Contains(c.Ignore, f.Name) || c.sources.silences(f)
}
