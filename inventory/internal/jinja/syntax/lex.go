package syntax

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	tokenEOF kind = iota
	tokenText
	tokenOutputBegin
	tokenOutputEnd
	tokenTagBegin
	tokenTagEnd
	tokenName
	tokenInteger
	tokenFloat
	tokenString     // inside {% %}, where backslashes escape
	tokenRawString  // inside {{ }}, where they do not
	tokenPunctuator // an operator or a bracket
)

type token struct {
	kind   kind
	text   string
	offset int
}

var (
	rawBegin = regexp.MustCompile(`^\{%[-+]?\s*raw\s*(-?)%\}`)
	rawEnd   = regexp.MustCompile(`\{%([-+]?)\s*endraw\s*([-+]?)%\}`)
	float    = regexp.MustCompile(`^(?i)(\d+_)*\d+((\.(\d+_)*\d+)?e[-+]?(\d+_)*\d+|\.(\d+_)*\d+)`)
	integer  = regexp.MustCompile(`^(?i)(0b(_?[01])+|0o(_?[0-7])+|0x(_?[\da-f])+|[1-9](_?\d)*|0(_?0)*)`)
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// IsSpace reports whether Python counts r as white space.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }

// NextTag returns the offset of the first {{, {% or {# in s, or -1.
func NextTag(s string) int {
	for i := 0; ; {
		brace := strings.IndexByte(s[i:], '{')
		if i += brace + 1; brace < 0 || i == len(s) {
			return -1
		}
		if s[i] == '{' || s[i] == '%' || s[i] == '#' {
			return i - 1
		}
	}
}

type lexer struct {
	src    string
	pos    int
	tokens []token
}

func lex(src string) []token {
	// Jinja drops one final line break.
	l := lexer{src: strings.TrimSuffix(strings.TrimSuffix(src, "\n"), "\r")}
	for {
		next := NextTag(l.rest())
		if next < 0 {
			l.text(len(l.rest()), false)
			return append(l.tokens, token{kind: tokenEOF, offset: l.pos})
		}
		l.text(next, strings.HasPrefix(l.rest()[next+2:], "-"))
		l.tag()
	}
}

func (l *lexer) rest() string { return l.src[l.pos:] }

func (l *lexer) accept(prefix string) bool {
	found := strings.HasPrefix(l.rest(), prefix)
	if found {
		l.pos += len(prefix)
	}
	return found
}

func (l *lexer) emit(k kind, length int) {
	l.tokens = append(l.tokens, token{k, l.rest()[:length], l.pos})
	l.pos += length
}

func (l *lexer) skipSpace() {
	l.pos = len(l.src) - len(strings.TrimLeftFunc(l.rest(), IsSpace))
}

func (l *lexer) text(length int, trimRight bool) {
	text := l.rest()[:length]
	if trimRight {
		text = strings.TrimRightFunc(text, IsSpace)
	}
	if text != "" {
		l.tokens = append(l.tokens, token{tokenText, newlines.Replace(text), l.pos})
	}
	l.pos += length
}

// trimAfter drops the white space after a statement or comment that was closed with the given sign.
func (l *lexer) trimAfter(sign string) {
	switch sign {
	case "-":
		l.skipSpace()
	case "+":
	default:
		l.accept("\r")
		l.accept("\n")
	}
}

func (l *lexer) tag() {
	start := l.pos
	if m := rawBegin.FindStringSubmatch(l.rest()); m != nil {
		l.pos += len(m[0])
		l.raw(start, m[1] == "-")
		return
	}
	l.pos += len("{{")
	_ = l.accept("-") || l.accept("+")
	switch l.src[start+1] {
	case '#':
		l.comment(start)
	case '{':
		l.tokens = append(l.tokens, token{tokenOutputBegin, "{{", start})
		l.code(start, tokenRawString, l.outputEnd)
	default:
		l.tokens = append(l.tokens, token{tokenTagBegin, "{%", start})
		l.code(start, tokenString, l.tagEnd)
	}
}

func (l *lexer) raw(start int, trimLeft bool) {
	if trimLeft {
		l.skipSpace()
	}
	rest := l.rest()
	m := rawEnd.FindStringSubmatchIndex(rest)
	if m == nil {
		fail(start, "{%% raw %%} has no {%% endraw %%}")
	}
	l.text(m[0], rest[m[2]:m[3]] == "-")
	l.pos += m[1] - m[0]
	l.trimAfter(rest[m[4]:m[5]])
}

func (l *lexer) comment(start int) {
	body, _, closed := strings.Cut(l.rest(), "#}")
	if !closed {
		fail(start, "{# is not closed with #}")
	}
	l.pos += len(body) + len("#}")
	l.trimAfter(body[max(len(body)-1, 0):])
}

func (l *lexer) outputEnd() bool {
	end := token{tokenOutputEnd, "}}", l.pos}
	if l.accept("-}}") {
		l.skipSpace()
	} else if !l.accept("}}") {
		return false
	}
	l.tokens = append(l.tokens, end)
	return true
}

func (l *lexer) tagEnd() bool {
	start := l.pos
	if !l.accept("%}") && !l.accept("-%}") && !l.accept("+%}") {
		return false
	}
	l.tokens = append(l.tokens, token{tokenTagEnd, "%}", start})
	l.trimAfter(l.src[start : l.pos-len("%}")])
	return true
}

// code reads the inside of a tag. The tag cannot end within brackets, or {{ {1: {2: 3}} }} would end early.
func (l *lexer) code(start int, stringKind kind, end func() bool) {
	for brackets := 0; ; {
		l.skipSpace()
		if brackets <= 0 && end() {
			return
		}
		if l.rest() == "" {
			fail(start, "%s is not closed", l.src[start:start+2])
		}
		switch r, _ := utf8.DecodeRuneInString(l.rest()); {
		case r == '"' || r == '\'':
			l.quoted(stringKind)
		case r >= '0' && r <= '9':
			l.number()
		case r == '_' || unicode.IsLetter(r):
			l.emit(tokenName, len(l.rest())-len(strings.TrimLeftFunc(l.rest(), isNameRune)))
		default:
			brackets += l.punctuator()
		}
	}
}

func isNameRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (l *lexer) quoted(k kind) {
	rest := l.rest()
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			l.emit(k, i+1)
			return
		}
	}
	fail(l.pos, "a string has no closing quote")
}

func (l *lexer) number() {
	// After a dot, 0.1 is two indexes.
	if text := float.FindString(l.rest()); text != "" && l.src[l.pos-1] != '.' {
		l.emit(tokenFloat, len(text))
		return
	}
	l.emit(tokenInteger, len(integer.FindString(l.rest())))
}

// punctuator reads an operator or a bracket, and returns how many brackets it opens.
func (l *lexer) punctuator() int {
	rest := l.rest()
	switch rest[:min(2, len(rest))] {
	case "//", "**", "==", "!=", "<=", ">=":
		l.emit(tokenPunctuator, 2)
		return 0
	}
	if strings.IndexByte("+-*/%~<>=.:|,;([{}])", rest[0]) < 0 {
		fail(l.pos, "unexpected character")
	}
	l.emit(tokenPunctuator, 1)
	return strings.Count("([{", rest[:1]) - strings.Count(")]}", rest[:1])
}
