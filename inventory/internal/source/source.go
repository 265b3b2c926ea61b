// Package source parses inventory sources (INI, YAML, script output and host
// lists) into statements about groups and hosts.
package source

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/address"
	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// The groups that every inventory has.
const (
	All       = "all"
	Ungrouped = "ungrouped"
)

// ErrPlugin reports the settings of an inventory plugin.
var ErrPlugin = errors.New("inventory plugins are not supported; export the hosts with " +
	"`ansible-inventory -i FILE --list --yaml --export`, or wrap that command, with --list alone, in an inventory script")

// Verb is what a Statement does.
type Verb uint8

// The verbs.
const (
	AddGroup Verb = iota // declares Group
	AddChild             // makes Child a child of Group
	AddHosts             // puts Hosts into Group, if any, and gives them Vars
	SetVars              // gives Vars to Group
)

// A Statement is one step in building an inventory. Their order matters.
type Statement struct {
	Verb         Verb
	Line         int
	Group, Child string
	Hosts        []string
	Port         int
	Vars         []tree.Entry
	// Shadowed says that a repeated YAML key has cancelled the statement.
	Shadowed bool
}

// A Source is a parsed file, script or list.
type Source struct {
	Statements []Statement
	Warnings   []*input.Error

	hosts int // mentions of hosts, with ranges expanded
}

// maxMentions bounds the work that a few short lines of ranges can ask for.
const maxMentions = 10 * address.MaxHosts

func (s *Source) add(statement Statement) { s.Statements = append(s.Statements, statement) }

func (s *Source) warnf(line int, format string, args ...any) {
	s.Warnings = append(s.Warnings, input.Errorf(line, format, args...))
}

// addHosts adds the hosts that written stands for.
func (s *Source) addHosts(statement Statement, written string) error {
	hosts, port, err := address.Expand(written)
	switch {
	case err != nil:
		return &input.Error{Line: statement.Line, Err: err}
	case written == "":
		return input.Errorf(statement.Line, "the host has no name")
	case len(hosts) == 0:
		s.warnf(statement.Line, "%s names no host, since its range ends before it begins", written)
	}
	if s.hosts += len(hosts); s.hosts > maxMentions {
		return input.Errorf(statement.Line, "the file's ranges exceed the limit of %d host entries", maxMentions)
	}
	statement.Verb, statement.Hosts, statement.Port = AddHosts, hosts, port
	s.add(statement)
	return nil
}

// ParseList reads "a,b:2222,".
func ParseList(list string) *Source {
	s := &Source{}
	for written := range strings.SplitSeq(list, ",") {
		if written = strings.TrimSpace(written); written == "" {
			continue
		}
		host, port, _ := address.Split(written)
		if strings.Contains(host, "[") { // lists have no ranges
			host, port = written, 0
		}
		s.add(Statement{Verb: AddHosts, Group: Ungrouped, Hosts: []string{host}, Port: port})
	}
	return s
}

var (
	yamlStart     = regexp.MustCompile(`^(---|%YAML|\{|- |("[^"]*"|'[^']*'|[^\s=]*[^\s=:])\s*:(\s|$))`)
	inventoryName = regexp.MustCompile(`^(hosts|inventory)(\.(ya?ml|json))?$|\.ini$`)
	inventoryLine = regexp.MustCompile(`(?m)^(\s*\[[\w:-]+\]|all:|\s+(hosts|children):)\s*$`)
)

// IsYAML tells YAML and JSON from INI by the first line that says anything.
// File names mislead too often.
func IsYAML(src string) bool {
	for line := range strings.Lines(src) {
		if !input.IsComment(line) {
			return yamlStart.MatchString(strings.TrimSpace(line))
		}
	}
	return false
}

// MeantAsInventory guesses whether a file that does not parse was meant to.
func MeantAsInventory(path, src string) bool {
	return inventoryName.MatchString(filepath.Base(path)) || inventoryLine.MatchString(src)
}
