package inventory

import (
	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

func (l *loader) loadExtra(arg string) error {
	definitions, warnings, err := l.parseExtra(arg)
	l.extra.add(definitions...)
	l.warnings = append(l.warnings, warnings...)
	return err
}

// parseExtra never quotes its argument, which may hold a password.
func (l *loader) parseExtra(arg string) ([]*Definition, []Warning, error) {
	from := origin{file: "-e", format: FormatOther}
	switch {
	case arg == "":
		return nil, nil, nil
	case arg == "@":
		return nil, nil, errorAt(from.at(0), `a file's name must follow "@"`)
	case arg[0] == '@':
		return l.reader.variables(input.ExpandHome(arg[1:]), ScopeExtra, "", true)
	case arg[0] == '/', arg[0] == '.':
		return nil, nil, errorAt(from.at(0), `this is not name=value, JSON or YAML; put "@" before the name of a file`)
	case arg[0] == '{', arg[0] == '[':
		return parseVariables(arg, from, ScopeExtra, "")
	}
	mapping, loose, err := tree.ParseWords(arg)
	if err != nil {
		return nil, nil, &Error{Pos: from.at(0), Err: err}
	}
	warnings := from.warnings(oddNames(mapping.Entries))
	if len(loose) > 0 {
		const message = "words that are not name=value are ignored; " +
			`put a value with spaces in inner quotes, and "@" before the name of a file`
		warnings = append(warnings, Warning{Pos: from.at(0), Message: message})
	}
	return from.define(ScopeExtra, "", mapping.Entries), warnings, nil
}
