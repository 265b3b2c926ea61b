package jinja

import (
	"cmp"
	"net/netip"
	"path"
	"regexp"
	"strconv"
	"strings"
)

var (
	urlSyntax       = regexp.MustCompile(`^(?:([A-Za-z][A-Za-z\d+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)
	authoritySyntax = regexp.MustCompile(`^(?:([^:\[\]]*)(?:(:)([^\[\]]*))?(@))?(?:\[([^\[\]%@]*)\]|([^:\[\]%@]*))(?::(\d*))?$`)
)

func pathFilters() table {
	onPath := func(f func(string) any) *builtin {
		return define("", func(c *call) any { return f(c.subject()) })
	}
	return table{
		"basename":  onPath(func(s string) any { return s[strings.LastIndexByte(s, '/')+1:] }),
		"dirname":   onPath(dirname),
		"splitext":  onPath(splitExtension),
		"normpath":  onPath(normalizePath),
		"path_join": define("", joinPath),
		"urlsplit":  define("query?", splitURL),
	}
}

func dirname(s string) any {
	dir, _ := path.Split(s)
	return cmp.Or(strings.TrimRight(dir, "/"), dir)
}

func splitExtension(s string) any {
	_, file := path.Split(s)
	extension := path.Ext(strings.TrimLeft(file, "."))
	return tuple{strings.TrimSuffix(s, extension), extension}
}

func normalizePath(s string) any {
	// POSIX keeps exactly two leading slashes.
	if strings.HasPrefix(s, "//") && !strings.HasPrefix(s, "///") {
		return "/" + path.Clean(s)
	}
	return path.Clean(s)
}

func joinPath(c *call) any {
	if s, ok := c.value.(string); ok {
		return s
	}
	if items, _ := asSequence(c.value); len(items) == 0 {
		panic(c.failed("it takes a string or a list of strings"))
	}
	joined := ""
	for _, item := range c.iterate(c.value) {
		switch part := c.asString(item, "an element"); {
		case joined == "" || strings.HasPrefix(part, "/"):
			joined = part
		default:
			joined = c.concat(strings.TrimSuffix(joined, "/")+"/", part)
		}
	}
	return joined
}

func splitURL(c *call) any {
	text := c.subject()
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		panic(c.unsupported("white space or text beyond ASCII"))
	}
	url := urlSyntax.FindStringSubmatch(text)
	user, password, host, port := c.splitAuthority(url[2])
	parts := dictOf(
		entry{"fragment", url[5]}, entry{"hostname", host}, entry{"netloc", url[2]},
		entry{"password", password}, entry{"path", url[3]}, entry{"port", port},
		entry{"query", url[4]}, entry{"scheme", strings.ToLower(url[1])}, entry{"username", user},
	)
	if !c.flag("query") {
		return parts
	}
	part, ok := parts.Get(c.str("query"))
	if !ok {
		panic(c.failed("a URL has no part %s", c.mention(c.arg("query"))))
	}
	return part
}

// splitAuthority returns nil for the parts that are absent.
func (c *call) splitAuthority(authority string) (user, password, host, port any) {
	m := authoritySyntax.FindStringSubmatch(authority)
	if m == nil || strings.Contains(authority, "[") && !isIPv6(m[5]) {
		panic(c.unsupported("a malformed host or port"))
	}
	if m[4] != "" {
		user = m[1]
	}
	if m[2] != "" {
		password = m[3]
	}
	if name := m[5] + m[6]; name != "" {
		host = strings.ToLower(name)
	}
	if m[7] != "" {
		n, err := strconv.ParseUint(m[7], 10, 16)
		if err != nil {
			panic(c.failed("the port is out of range"))
		}
		port = int64(n)
	}
	return user, password, host, port
}

func isIPv6(s string) bool {
	address, err := netip.ParseAddr(s)
	return err == nil && address.Is6()
}
