package jinja

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"
)

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func encodingFilters() table {
	return table{
		"b64encode":     define("encoding? urlsafe?", func(c *call) any { return c.base64().EncodeToString([]byte(c.text(c.value))) }),
		"b64decode":     define("encoding? urlsafe?", base64Decode),
		"hash":          define("hashtype?", func(c *call) any { return c.digest(c.strOr("hashtype", "sha1")) }),
		"md5":           define("", func(c *call) any { return c.digest("md5") }),
		"sha1 checksum": define("", func(c *call) any { return c.digest("sha1") }),
		"to_uuid":       define("", toUUID),
		"quote":         define("", shellQuote),
		"urlencode":     define("", urlEncode),
	}
}

func (c *call) base64() *base64.Encoding {
	if name := strings.ToLower(c.strOr("encoding", "utf-8")); name != "utf-8" && name != "utf8" {
		panic(c.unsupported("an encoding other than UTF-8"))
	}
	if c.flag("urlsafe") {
		return base64.URLEncoding
	}
	return base64.StdEncoding
}

func base64Decode(c *call) any {
	data, err := c.base64().DecodeString(strings.ReplaceAll(c.text(c.value), " ", ""))
	if err != nil {
		panic(c.unsupported("malformed base64"))
	}
	if !utf8.Valid(data) {
		panic(c.unsupported("binary data"))
	}
	return string(data)
}

func (c *call) digest(algorithm string) string {
	newHash := map[string]func() hash.Hash{
		"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224,
		"sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	}[strings.ToLower(algorithm)]
	if newHash == nil {
		panic(c.unsupported("the algorithm %s", c.mention(algorithm)))
	}
	h := newHash()
	h.Write([]byte(c.text(c.value)))
	return hex.EncodeToString(h.Sum(nil))
}

// toUUID returns a version 5 UUID in the namespace that Ansible documents.
func toUUID(c *call) any {
	const namespace = "\x36\x1e\x6d\x51\xfa\xec\x44\x4a\x90\x79\x34\x13\x86\xda\x8e\x2e"
	id := sha1.Sum([]byte(namespace + c.text(c.value)))
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

func shellQuote(c *call) any {
	if c.value == nil {
		return "''"
	}
	s := c.text(c.value)
	if shellSafe.MatchString(s) {
		return s
	}
	return "'" + c.replace(s, "'", `'"'"'`, -1) + "'"
}

func urlEncode(c *call) any {
	if s, ok := scalarText(c.value); ok {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(s))
	}
	pairs := c.value
	switch pairs.(type) {
	case *Dict:
		pairs = c.pairs(pairs)
	case Mapping, *namespace, *function:
		panic(c.wrongType(pairs, "the value"))
	}
	return c.join(transform(c.iterate(pairs), func(element any) string {
		key, value := c.pair(element)
		return c.concat(url.QueryEscape(c.text(key))+"=", url.QueryEscape(c.text(value)))
	}), "&")
}
