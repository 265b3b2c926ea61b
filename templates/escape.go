package templates

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// Each function makes any one line of text stay text in its format.

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:,=@+\[\]-]+$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) && !strings.ContainsAny(text, "[]") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// envValue suits systemd's EnvironmentFile, and a shell that sources the file.
func envValue(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "`", "\\`", "$", `\$`).Replace(text) + `"`
}

// unitWord is one word of a systemd setting, in which % starts a specifier.
func unitWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
}

// unitPath is a systemd setting that is one path, and takes no quotes.
func unitPath(text string) string { return strings.ReplaceAll(text, "%", "%%") }

// quoted is a JSON value, which YAML reads too, and TOML as far as scalars and lists go.
func quoted(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return unprintable.ReplaceAllStringFunc(strings.TrimSuffix(out.String(), "\n"), func(character string) string {
		return fmt.Sprintf(`\u%04x`, []rune(character)[0])
	}), err
}

// unprintable matches what JSON leaves as it is, and YAML refuses or reads as a line break.
var unprintable = regexp.MustCompile(`[\x{7f}-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)

// podText is a container's argument or variable, in which Kubernetes would expand $(NAME).
// Flags stay unquoted where YAML allows, since people and tools search manifests by line.
func podText(text string) (string, error) {
	if strings.HasPrefix(text, "--") && plainWord.MatchString(text) && !strings.HasSuffix(text, ":") {
		return text, nil
	}
	return quoted(strings.ReplaceAll(text, "$", "$$"))
}
