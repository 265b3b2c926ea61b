// Package redact hides the passwords that inventories keep in plain text, so
// that their lines can be shown in reports, which end up in CI logs.
package redact

import (
	"regexp"
	"strings"
)

const (
	mask      = "********"
	secretKey = `(?i)([\w-]*(?:password|passwd|passphrase|_pass|secret|token|credential|_key|_psk)[\w-]*["']?\s*`
	quoted    = `"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`
)

var (
	// A key that starts the line owns the rest of it; one further on, a word.
	leading = regexp.MustCompile(`^([\s#;"'-]*)` + secretKey + `[:=]\s*)\S.*`)
	inline  = regexp.MustCompile(secretKey + `(?:=|:\s+|:\B))(?:` + quoted + `|\S+)`)
	login   = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s]*@`)
	// opener matches a line whose secret may go on below it.
	opener = regexp.MustCompile(`^[\s"'-]*` + secretKey + `:)|!vault\b`)
)

// Line masks the values of keys that sound secret, and logins in URLs.
func Line(line string) string {
	line = leading.ReplaceAllString(line, "${1}${2}"+mask)
	line = inline.ReplaceAllString(line, "${1}"+mask)
	return login.ReplaceAllString(line, "${1}"+mask+"@")
}

// Lines masks a whole file: each line as [Line] does, and all that is indented
// below a key that sounds secret or a vaulted value.
func Lines(lines []string) []string {
	masked := make([]string, len(lines))
	within := -1 // the indentation of the key that opened a secret
	for i, line := range lines {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		switch {
		case text == "":
			masked[i] = line
		case within >= 0 && (indent > within || indent == within && strings.HasPrefix(text, "- ") && !opener.MatchString(line)):
			masked[i] = line[:indent] + mask
		case opener.MatchString(line):
			masked[i], within = Line(line), indent
		default:
			masked[i], within = Line(line), -1
		}
	}
	return masked
}
