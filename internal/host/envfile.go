package host

import "strings"

// ParseEnvFile reads NAME=value lines as systemd does.
func ParseEnvFile(content []byte) map[string]string {
	vars := map[string]string{}
	for line := range strings.Lines(string(content)) {
		name, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if ok && !strings.HasPrefix(name, "#") && !strings.HasPrefix(name, ";") {
			vars[strings.TrimSpace(name)] = unquote(strings.TrimSpace(value))
		}
	}
	return vars
}

func unquote(value string) string {
	if len(value) < 2 || value[0] != value[len(value)-1] {
		return value
	}
	switch inner := value[1 : len(value)-1]; value[0] {
	case '\'':
		return inner
	case '"':
		return strings.NewReplacer(`\\`, `\`, `\"`, `"`, "\\`", "`", `\$`, "$").Replace(inner)
	}
	return value
}
