package inventory

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// Scope says what a variable is defined for.
type Scope int

// The scopes.
const (
	ScopeGroup Scope = iota
	ScopeHost
	ScopeExtra // -e
)

// Format is the notation that a definition is written in.
type Format int

// The formats.
const (
	FormatYAML Format = iota // JSON too
	FormatINI
	FormatOther // a script's output, the text of -e, or the port in host:port
)

// A Definition is one place where a variable is given a value.
type Definition struct {
	Name string
	// Pos and Column are those of the key, or of its opening quote. Columns
	// count characters from 1, not counting a byte order mark. In an encrypted
	// file both refer to the decrypted text.
	Pos    Position
	Column int

	Scope  Scope
	Owner  string // the group or host
	Format Format
	// Text is a scalar as written, unquoted: "1.30", "yes". It is empty for
	// lists, mappings and secrets.
	Text string
	// Secret says that the file is encrypted, or that the value holds a !vault.
	Secret bool

	encrypted bool // the file is
	value     *tree.Node
	set       *varSet // nil if Ansible never sees the definition
}

// Literal returns the value if it holds no template and no !vault.
func (d *Definition) Literal() (value any, ok bool) { return d.value.Data, !d.value.Dynamic }

// References returns the variables that the value's templates use, sorted. A
// template that does not parse adds none.
func (d *Definition) References() []string {
	var names []string
	for node := range d.value.Templates() {
		if template, err := node.Template(); err == nil {
			for _, reference := range template.References() {
				names = append(names, reference.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

var word = regexp.MustCompile(`\w+`)

// Words returns the words in the value's templates, sorted. Unlike References, they
// include a name that is only quoted, as in map('extract', hostvars, 'name').
func (d *Definition) Words() []string {
	var words []string
	for node := range d.value.Templates() {
		words = append(words, word.FindAllString(node.Text, -1)...)
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// An origin is what the definitions of one file have in common.
type origin struct {
	file      string
	format    Format
	encrypted bool
}

func (o origin) at(line int) Position {
	if o.format == FormatOther {
		line = 0
	}
	return Position{File: o.file, Line: line}
}

// define returns the definitions that entries make, weakest first.
func (o origin) define(scope Scope, owner string, entries []tree.Entry) []*Definition {
	var shadowed, winners []*Definition
	for _, e := range entries {
		d := &Definition{
			Name: e.Name(), Pos: o.at(e.Key.Line),
			Scope: scope, Owner: owner, Format: o.format,
			Secret:    o.encrypted || e.Value.Vaulted,
			encrypted: o.encrypted, value: e.Value,
		}
		if d.Pos.Line > 0 {
			d.Column = e.Key.Column
		}
		if !d.Secret {
			d.Text = e.Value.Text
		}
		if e.Shadowed {
			shadowed = append(shadowed, d)
		} else {
			winners = append(winners, d)
		}
	}
	return append(inFileOrder(shadowed), winners...)
}

func (o origin) warnings(notes []*input.Error) []Warning {
	warnings := make([]Warning, len(notes))
	for i, note := range notes {
		warnings[i] = Warning{Pos: o.at(note.Line), Message: note.Err.Error()}
	}
	return warnings
}

var variableName = regexp.MustCompile(`^[a-zA-Z_]\w*$`)

// oddNames warns of keys that no template could name: mostly slips of the hand
// that leave the intended variable unset.
func oddNames(entries []tree.Entry) []*input.Error {
	var notes []*input.Error
	for _, e := range entries {
		name := e.Name()
		if variableName.MatchString(name) {
			continue
		}
		if at := strings.IndexAny(name, " :="); at >= 0 { // the rest is a value in the wrong notation, perhaps a password
			name = name[:at+1] + "..."
		}
		notes = append(notes, input.Errorf(e.Key.Line, "%+q is not a valid variable name: use letters, digits and underscores", name))
	}
	return notes
}

func inFileOrder(definitions []*Definition) []*Definition {
	return slices.SortedStableFunc(slices.Values(definitions), func(a, b *Definition) int {
		return cmp.Or(cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Column, b.Column))
	})
}
