package deprecations

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/deprecations/internal/edit"
	"github.com/etcdspray/etcdspray/deprecations/internal/redact"
	"github.com/etcdspray/etcdspray/inventory"
)

var (
	errVaulted    = errors.New("the file is encrypted; edit it with ansible-vault")
	errNotInAFile = errors.New("it does not come from a YAML or INI file, so change it at its source")
)

// sources gives the text of the inventory's files, each read once and only if needed.
type sources struct {
	read  func(path string) ([]byte, error)
	files map[string]*source
}

type source struct {
	doc *edit.Document
	err error
	// silenced has the words of each comment that silences rules, by the line it is for; 0 is the whole file.
	silenced map[int][]string
}

func newSources(read func(string) ([]byte, error)) *sources {
	return &sources{read: read, files: map[string]*source{}}
}

// readRegular reads a file, but not a pipe, which the inventory has already drained.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, errNotInAFile
	}
	return readLimited(path)
}

// readLimited stops a little past the inventory's limit on size, which then refuses the file.
func readLimited(path string) ([]byte, error) {
	const limit = 33 << 20
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

func (s *sources) file(path string) *source {
	if s.files[path] == nil {
		s.files[path] = s.load(path)
	}
	return s.files[path]
}

func (s *sources) load(path string) *source {
	data, err := s.read(path)
	if err != nil {
		return &source{err: err}
	}
	doc, err := edit.Parse(data)
	if err != nil {
		return &source{err: err}
	}
	switch start := strings.TrimLeft(doc.Text(), " \t\r\n"); {
	case strings.HasPrefix(start, "$ANSIBLE_VAULT"):
		return &source{err: errVaulted}
	case strings.HasPrefix(start, "#!"):
		return &source{err: errNotInAFile}
	}
	return &source{doc: doc, silenced: silencingComments(doc)}
}

// entry finds a definition in its file.
func (s *sources) entry(d *inventory.Definition) (*edit.Entry, error) {
	if d.Format == inventory.FormatOther {
		return nil, errNotInAFile
	}
	file := s.file(d.Pos.File)
	if file.err != nil {
		return nil, file.err
	}
	syntax := edit.YAML
	switch {
	case d.Format == inventory.FormatINI && d.Scope == inventory.ScopeHost:
		syntax = edit.INIHost
	case d.Format == inventory.FormatINI:
		syntax = edit.INIVars
	}
	return file.doc.Entry(syntax, d.Pos.Line, d.Column, d.Name)
}

// valueText is a definition's value as written; "" if that cannot be had.
func (s *sources) valueText(d *inventory.Definition) string {
	entry, err := s.entry(d)
	if err != nil {
		return ""
	}
	return entry.Value()
}

// lineOf is the line on which a definition's value matches, or else its first.
func (s *sources) lineOf(d *inventory.Definition, pattern *regexp.Regexp) int {
	if entry, err := s.entry(d); err == nil {
		if line, found := entry.Find(pattern); found {
			return line
		}
	}
	return d.Pos.Line
}

// excerpt is a line as it may be shown.
func (s *sources) excerpt(path string, line int) string {
	const longest = 200
	if line == 0 || s.file(path).err != nil {
		return ""
	}
	text := []rune(redact.Line(strings.TrimSpace(s.file(path).doc.Line(line))))
	if len(text) > longest {
		return string(text[:longest]) + "..."
	}
	return string(text)
}
