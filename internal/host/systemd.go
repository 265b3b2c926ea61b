package host

import (
	"regexp"
	"strconv"
	"strings"
)

// An environment file's value is any number of quoted parts, which may span lines, and then the rest of the line.
// The rest keeps its quotes, and a backslash in it protects the next character. A quote that is not closed ends with the file.
const (
	quotedPart   = `[ \t]*(?:'([^']*)'?|"((?:[^"\\]|\\.|\\$)*)"?)`
	unquotedRest = `[ \t]*((?:[ \t]*(?:[^\\ \t\r\n]|\\.?))*)`
)

var (
	envLine = regexp.MustCompile(`(?s)[#;](?:[^\\\r\n]|\\.?)*|(?P<name>[^ \t\r\n][^=\r\n]*)` +
		`(?:=(?P<quoted>(?:` + quotedPart + `)*)(?P<rest>` + unquotedRest + `))?`)
	envQuotedPart     = regexp.MustCompile(`(?s)` + quotedPart)
	envName           = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	envEscape         = regexp.MustCompile(`(?s)\\(?:[\r\n]|(.)|$)`)
	envEscapeInQuotes = regexp.MustCompile("\\\\(?:\n|([\"\\\\`$])|$)")
)

// ParseEnvFile reads NAME=value lines as systemd does.
func ParseEnvFile(content []byte) map[string]string {
	vars := map[string]string{}
	for _, line := range envLine.FindAllStringSubmatch(string(content), -1) {
		part := func(name string) string { return line[envLine.SubexpIndex(name)] }
		name := strings.TrimRight(part("name"), " \t")
		if !envName.MatchString(name) || line[0] == part("name") {
			continue
		}
		var value strings.Builder
		for _, quoted := range envQuotedPart.FindAllStringSubmatch(part("quoted"), -1) {
			value.WriteString(quoted[1] + envEscapeInQuotes.ReplaceAllString(quoted[2], "$1"))
		}
		vars[name] = value.String() + envEscape.ReplaceAllString(strings.TrimLeft(part("rest"), " \t"), "$1")
	}
	return vars
}

// A Directive is one setting of a unit or a drop-in.
type Directive struct{ Section, Name, Value string }

// Line keeps a backslash at the value's end from joining the next line to it.
func (d Directive) Line() string {
	if continues(d.Value) {
		return d.Name + "=" + d.Value + " \n"
	}
	return d.Name + "=" + d.Value + "\n"
}

func continues(line string) bool {
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

var (
	lineEnd     = regexp.MustCompile(`\r\n?|\n`)
	unitComment = regexp.MustCompile(`^[ \t]*[#;]`)
)

// ParseUnit reads a unit as systemd does, which passes over a line that it cannot read, and over comments within a continued one.
func ParseUnit(content []byte) (all []Directive) {
	var section, line string
	// The empty last line ends one that is still continued.
	for _, part := range append(lineEnd.Split(strings.TrimPrefix(string(content), "\ufeff"), -1), "") {
		if unitComment.MatchString(part) {
			continue
		}
		if continues(part) {
			line += part[:len(part)-1] + " "
			continue
		}
		line = strings.Trim(line+part, " \t")
		name, value, assigns := strings.Cut(line, "=")
		if header, isHeader := strings.CutPrefix(line, "["); isHeader {
			section = strings.TrimSuffix(header, "]")
		} else if assigns && name != "" && section != "" {
			all = append(all, Directive{section, strings.TrimRight(name, " \t"), strings.TrimLeft(value, " \t")})
		}
		line = ""
	}
	return all
}

var (
	unitWord       = regexp.MustCompile(`(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s"'\\]|\\.)+`)
	unitQuotedPart = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|(\\.)`)
	unitEscape     = regexp.MustCompile(`\\(?:x[[:xdigit:]]{2}|[0-3][0-7]{2}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|.)`)
)

// UnitWords splits a unit's setting, such as Environment or ExecStart, as systemd does: quotes group, and escapes are those of C.
func UnitWords(value string) []string {
	words := unitWord.FindAllString(value, -1)
	for i, word := range words {
		words[i] = unitEscape.ReplaceAllStringFunc(unitQuotedPart.ReplaceAllString(word, "$1$2$3"), unescape)
	}
	return words
}

func unescape(escape string) string {
	if escape == `\s` {
		return " "
	}
	if text, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return text
	}
	return escape[1:]
}
