package pyregexp

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// Match is one match in a text.
type Match struct {
	text   string
	bounds []int
}

// Start returns the offset of the match's first byte.
func (m Match) Start() int { return m.bounds[0] }

// End returns the offset after the match.
func (m Match) End() int { return m.bounds[1] }

// Group returns the text of a group, and whether it took part in the match. Group 0 is the whole match.
func (m Match) Group(i int) (string, bool) {
	if m.bounds[2*i] < 0 {
		return "", false
	}
	return m.text[m.bounds[2*i]:m.bounds[2*i+1]], true
}

// Find returns the first n matches that Python's finditer would. n must be positive.
func (re *Regexp) Find(text string, n int) ([]Match, error) {
	p, err := re.programFor(text)
	if err != nil {
		return nil, err
	}
	var matches []Match
	found := p.anywhere.FindAllStringSubmatchIndex(text, n)
	for i, bounds := range found {
		matches = append(matches, Match{text, bounds})
		// Go leaves out an empty match that touches the match before it, and Python does not.
		end := bounds[1]
		if re.matchesEmpty && bounds[0] < end && (i+1 == len(found) || found[i+1][0] > end) {
			if empty := matchAt(p.here, text, end); empty != nil {
				matches = append(matches, Match{text, empty})
			}
		}
	}
	matches = matches[:min(n, len(matches))]
	for _, m := range matches[:min(n-1, len(matches))] {
		if m.Start() == m.End() && p.hasLongerMatch(text, m.Start()) {
			return nil, unsupportedError("preferring an empty match to a longer one")
		}
	}
	return matches, nil
}

func (re *Regexp) programFor(text string) (*program, error) {
	if re.asciiOnly && strings.ContainsFunc(text, outsideCommonClasses) {
		return nil, unsupportedError(`using \b, \d, \s, \w or ignorecase on text beyond printable ASCII`)
	}
	line, endsInBreak := strings.CutSuffix(text, "\n")
	switch {
	case !endsInBreak || re.beforeBreak == nil:
		return re.usual, nil
	case strings.Contains(line, "\n"):
		return nil, unsupportedError("using $ without multiline=True on several lines that end in a line break")
	}
	return re.beforeBreak, nil
}

// outsideCommonClasses reports whether Python and RE2 may disagree on the classes that r is in.
func outsideCommonClasses(r rune) bool {
	return r >= utf8.RuneSelf || r == '\v' || r >= 0x1c && r <= 0x1f
}

// matchAt runs a pattern that first skips a character, so that the rest must match at offset.
func matchAt(re *regexp.Regexp, text string, offset int) []int {
	_, width := utf8.DecodeLastRuneInString(text[:offset])
	bounds := re.FindStringSubmatchIndex(text[offset-width:])
	for i, bound := range bounds {
		if bound >= 0 {
			bounds[i] = max(offset, bound+offset-width)
		}
	}
	return bounds
}

// hasLongerMatch reports whether Python, which tries again where an empty match was, would find more.
func (p *program) hasLongerMatch(text string, offset int) bool {
	if offset == 0 {
		return p.longestAtStart.FindString(text) != ""
	}
	bounds := matchAt(p.longestHere, text, offset)
	return bounds != nil && bounds[1] > offset
}
