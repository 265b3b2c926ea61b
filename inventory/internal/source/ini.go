package source

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

var (
	iniSection = regexp.MustCompile(`^\[([^\s:\]]+)(?::(\w+))?\]\s*(?:#.*)?$`)
	iniChild   = regexp.MustCompile(`^([^\s:\]]+)\s*(?:#.*)?$`)
)

// ParseINI reads an INI inventory. known reports the groups of earlier sources.
// No error quotes a value, since it may be a password.
func ParseINI(src string, known func(group string) bool) (*Source, error) {
	p := &iniParser{known: known, group: Ungrouped, opened: map[string]bool{}, pending: map[string]*forward{}}
	p.section = p.hostLine
	for line := range strings.Lines(src) {
		p.line++
		if input.IsComment(line) {
			continue
		}
		unindented := strings.TrimLeftFunc(line, unicode.IsSpace)
		p.indent = utf8.RuneCountInString(line[:len(line)-len(unindented)])
		if err := p.parseLine(strings.TrimSpace(unindented)); err != nil {
			return nil, err
		}
	}
	return &p.Source, p.checkPending()
}

type iniParser struct {
	Source
	known   func(string) bool
	opened  map[string]bool
	pending map[string]*forward

	line, indent int
	group        string
	section      func(line string) error
}

// A forward is a group that is used ahead of the section that declares it.
type forward struct {
	name  string
	line  int
	links []Statement // its parents wait for the declaration
}

func (p *iniParser) exists(group string) bool { return p.opened[group] || p.known(group) }

func (p *iniParser) await(group string) *forward {
	if p.pending[group] == nil {
		p.pending[group] = &forward{name: group, line: p.line}
	}
	return p.pending[group]
}

func (p *iniParser) parseLine(line string) error {
	if strings.HasPrefix(line, "```") {
		return input.Errorf(p.line, "this line is a Markdown fence, which Ansible would read as a host; remove it")
	}
	if strings.HasPrefix(line, "<<<<<<<") {
		return input.Errorf(p.line, "a merge conflict starts here; resolve it")
	}
	if line[0] == '[' {
		if m := iniSection.FindStringSubmatch(line); m != nil {
			return p.open(m[1], m[2])
		}
		if strings.HasSuffix(line, "]") {
			return input.Errorf(p.line, "invalid section; write [group], [group:vars] or [group:children], with no spaces")
		}
	}
	return p.section(line)
}

func (p *iniParser) open(group, kind string) error {
	if err := checkVisible(group, p.line); err != nil {
		return err
	}
	switch kind {
	case "", "hosts":
		p.section = p.hostLine
	case "children":
		p.section = p.childLine
	case "vars":
		p.section = p.varLine
		if !p.exists(group) {
			p.await(group)
		}
	default:
		return input.Errorf(p.line, "unknown kind of section [%s:%s]; use :vars or :children", group, kind)
	}
	p.group, p.opened[group] = group, true
	p.add(Statement{Verb: AddGroup, Line: p.line, Group: group})
	if f := p.pending[group]; f != nil && kind != "vars" {
		p.Statements = append(p.Statements, f.links...)
		delete(p.pending, group)
	}
	return nil
}

func (p *iniParser) childLine(line string) error {
	m := iniChild.FindStringSubmatch(line)
	if m == nil {
		return input.Errorf(p.line, "expected one group name in [%s:children]", p.group)
	}
	link := Statement{Verb: AddChild, Line: p.line, Group: p.group, Child: m[1]}
	if p.exists(link.Child) {
		p.add(link)
		return nil
	}
	f := p.await(link.Child)
	f.links = append(f.links, link)
	return checkVisible(link.Child, p.line)
}

func (p *iniParser) varLine(line string) error {
	name, value, ok := strings.Cut(line, "=")
	if !ok {
		return input.Errorf(p.line, "expected name=value in [%s:vars]", p.group)
	}
	entry := p.entry(strings.TrimSpace(name), strings.TrimSpace(value), 1)
	p.add(Statement{Verb: SetVars, Line: p.line, Group: p.group, Vars: []tree.Entry{entry}})
	return nil
}

func (p *iniParser) hostLine(line string) error {
	words, err := splitShell(line)
	if err != nil {
		return &input.Error{Line: p.line, Err: err}
	}
	host := words[0].text
	if err := checkVisible(host, p.line); err != nil {
		return err
	}
	switch {
	case host == "---" || strings.HasSuffix(host, ":"):
		return input.Errorf(p.line, "this looks like YAML, but the file starts as INI; use one format, and start comments with #")
	case strings.HasPrefix(host, "[") && !strings.Contains(host, ":"):
		return input.Errorf(p.line, `invalid section; write [group] on a line of its own, and start a comment after it with "#"`)
	case strings.Contains(host, "="):
		p.warnf(p.line, `this line adds a host with "=" in its name; a variable belongs under [%s:vars]`, p.group)
	}
	statement := Statement{Line: p.line, Group: p.group}
	for _, w := range words[1:] {
		name, value, ok := strings.Cut(w.text, "=")
		if !ok {
			return input.Errorf(p.line, `expected name=value at column %d; put a value with spaces in quotes, and start a comment with "#"`,
				p.indent+w.column)
		}
		statement.Vars = append(statement.Vars, p.entry(name, value, w.column))
	}
	return p.addHosts(statement, host)
}

func (p *iniParser) entry(name, value string, column int) tree.Entry {
	return tree.Entry{Key: tree.Key(name, p.line, p.indent+column), Value: tree.ParseLiteral(value, p.line)}
}

func (p *iniParser) checkPending() error {
	if len(p.pending) == 0 {
		return nil
	}
	f := slices.MinFunc(slices.Collect(maps.Values(p.pending)), func(a, b *forward) int { return cmp.Compare(a.line, b.line) })
	if len(f.links) == 0 {
		return input.Errorf(f.line, "[%s:vars] is for a group that is not declared; add a [%[1]s] section, which may be empty", f.name)
	}
	return input.Errorf(f.line, "[%s:children] lists %s, which is not a group; add a [%[2]s] section, which may be empty",
		f.links[0].Group, f.name)
}
