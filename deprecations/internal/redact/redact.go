// Package redact hides the passwords that inventories keep in plain text, so
// that their lines can be shown in reports, which end up in CI logs.
package redact

import "regexp"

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
	vaulted = regexp.MustCompile(`^(\s+)[[:xdigit:]]{4,}$`)
)

// Line masks the values of keys that sound secret, logins in URLs and vaulted text.
func Line(line string) string {
	line = leading.ReplaceAllString(line, "${1}${2}"+mask)
	line = inline.ReplaceAllString(line, "${1}"+mask)
	line = login.ReplaceAllString(line, "${1}"+mask+"@")
	return vaulted.ReplaceAllString(line, "${1}"+mask)
}
