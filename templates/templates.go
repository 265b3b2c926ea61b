// Package templates renders the text files that etcdspray puts on hosts.
package templates

import (
	"bytes"
	"embed"
	"sync"
	"text/template"
)

const header = "# Written by etcdspray."

//go:embed files
var files embed.FS

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"header":   func() string { return header },
		"sh":       shellWord,
		"env":      envValue,
		"unit":     unitWord,
		"unitPath": unitPath,
		"quote":    quoted,
		"pod":      podText,
	}).ParseFS(files, "files/*"))
})

// render panics on failure: the templates are ours, and their data is typed and validated.
func render[T any](name string, data T) []byte {
	var out bytes.Buffer
	if err := parsed().ExecuteTemplate(&out, name+".tmpl", data); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// IsOurs reports whether etcdspray, and not another tool, last wrote a file.
func IsOurs(content []byte) bool { return bytes.Contains(content, []byte(header)) }

// Marked gives a file in a format with # comments the line by which IsOurs knows it.
func Marked(content []byte) []byte { return append([]byte(header+"\n"), content...) }
