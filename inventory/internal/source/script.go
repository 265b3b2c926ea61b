package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/etcdspray/etcdspray/inventory/internal/command"
	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// ErrNotJSON reports a program that ran well but is no inventory script.
var ErrNotJSON = errors.New("it did not print a JSON object")

// IsScript reports whether path is a program. The mode does not settle that,
// since every file is executable on a Windows share.
func IsScript(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 4))
	magics := []string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"} // the last two are Mach-O
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

// RunScript runs an inventory script and reads its answer.
func RunScript(path string) (*Source, error) {
	root, err := ask(path, "--list")
	if err != nil {
		return nil, err
	}
	s := &Source{}
	for name, group := range root.Pairs() {
		if name.Text == "_meta" {
			continue
		}
		if err := s.scriptGroup(name.Text, group); err != nil {
			return nil, fmt.Errorf("group %q from the inventory script: %w", name.Text, err)
		}
	}
	varsOf := hostVarsOf(path, root)
	for _, host := range s.hostNames() {
		vars, err := varsOf(host)
		if err != nil {
			return nil, err
		}
		if !vars.HoldsVariables() {
			return nil, fmt.Errorf("the inventory script gives %s as the variables of %s, not a mapping", vars.Describe(), host)
		}
		s.add(Statement{Verb: AddHosts, Hosts: []string{host}, Vars: vars.Entries})
	}
	return s, nil
}

func ask(path string, args ...string) (*tree.Node, error) {
	fail := func(err error) (*tree.Node, error) {
		return nil, fmt.Errorf("running the inventory script with %s: %w", args[0], err)
	}
	program, err := filepath.Abs(path)
	if err != nil {
		return fail(err)
	}
	out, err := command.Output(program, args...)
	if errors.Is(err, os.ErrNotExist) {
		return fail(errors.New(`the interpreter on its "#!" line is missing, or the file has Windows line ends`))
	} else if err != nil {
		return fail(err)
	}
	if args[0] == "--host" && len(bytes.TrimSpace(out)) == 0 {
		return tree.Of(nil), nil
	}
	printed, err := input.Decode(out)
	if err != nil {
		return fail(errors.New("its output is not UTF-8 text; make the script print UTF-8"))
	}
	root, err := tree.ParseJSON(printed)
	if limit, ok := errors.AsType[*input.Error](err); ok {
		return fail(limit.Err)
	} else if err != nil || root.Kind != tree.Map {
		return fail(ErrNotJSON)
	}
	return root, nil
}

// hostVarsOf reads _meta.hostvars or, without it, asks the script for each host.
func hostVarsOf(path string, root *tree.Node) func(host string) (*tree.Node, error) {
	meta := root.Get("_meta")
	if meta == nil || meta.Get("hostvars") == nil {
		return func(host string) (*tree.Node, error) { return ask(path, "--host", host) }
	}
	byHost := map[string]*tree.Node{}
	for host, vars := range meta.Get("hostvars").Pairs() {
		byHost[host.Text] = vars
	}
	return func(host string) (*tree.Node, error) {
		if vars, ok := byHost[host]; ok {
			return vars, nil
		}
		return tree.Of(nil), nil
	}
}

func (s *Source) hostNames() []string {
	var hosts []string
	for _, statement := range s.Statements {
		hosts = append(hosts, statement.Hosts...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (s *Source) scriptGroup(group string, body *tree.Node) error {
	hosts, vars, children := body.Get("hosts"), body.Get("vars"), body.Get("children")
	switch {
	case body.Kind != tree.Map:
		hosts = body
	case hosts == nil && vars == nil && children == nil: // an old form: a host and its variables
		hosts, vars = tree.Of([]any{group}), body
	}
	hostNames, err := names(hosts)
	if err != nil {
		return fmt.Errorf("hosts %w", err)
	}
	childNames, err := names(children)
	if err != nil {
		return fmt.Errorf("children %w", err)
	}
	s.add(Statement{Verb: AddGroup, Group: group})
	s.add(Statement{Verb: AddHosts, Group: group, Hosts: hostNames})
	if vars != nil {
		if vars.Kind != tree.Map {
			return fmt.Errorf("vars must be a mapping, not %s", vars.Describe())
		}
		s.add(Statement{Verb: SetVars, Group: group, Vars: vars.Entries})
	}
	for _, child := range childNames {
		s.add(Statement{Verb: AddGroup, Group: child})
		s.add(Statement{Verb: AddChild, Group: group, Child: child})
	}
	return nil
}

// names reads a list of strings or the keys of a mapping.
func names(list *tree.Node) ([]string, error) {
	if list == nil {
		return nil, nil
	}
	if list.Kind != tree.List && list.Kind != tree.Map {
		return nil, fmt.Errorf("must be a list, not %s", list.Describe())
	}
	items := slices.Clone(list.Items)
	for key := range list.Pairs() {
		items = append(items, key)
	}
	result := make([]string, len(items))
	for i, item := range items {
		if result[i], _ = item.Data.(string); result[i] == "" {
			return nil, errors.New("must be named by strings that are not empty")
		}
	}
	return result, nil
}
