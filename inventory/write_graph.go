package inventory

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory/internal/jinja"
	"github.com/etcdspray/etcdspray/inventory/internal/source"
	"github.com/etcdspray/etcdspray/inventory/internal/tree"
)

// WriteGraph writes what ansible-inventory --graph prints, from group or, if
// that is empty, from all. As there, vars shows secrets in the clear.
func (inv *Inventory) WriteGraph(w io.Writer, group string, vars bool) error {
	top := inv.groups[cmp.Or(group, source.All)]
	if top == nil {
		return errorAt(Position{}, "the inventory has no group %q", group)
	}
	g := &graphWriter{inv: inv, out: bufio.NewWriter(w), vars: vars, files: inv.filesByOwner()}
	g.group(top, 0)
	if g.err != nil {
		return g.err
	}
	return g.out.Flush()
}

// graphWriter does nothing more after its first error.
type graphWriter struct {
	inv   *Inventory
	out   *bufio.Writer
	vars  bool
	files filesByOwner
	err   error
}

func (w *graphWriter) line(depth int, text string) {
	if depth > 0 {
		text = strings.Repeat("  |", depth) + "--" + text
	}
	if w.err == nil {
		_, w.err = fmt.Fprintln(w.out, text)
	}
}

func (w *graphWriter) group(g *group, depth int) {
	if w.line(depth, "@"+g.name+":"); w.err != nil {
		return
	}
	for _, child := range g.children {
		w.group(w.inv.groups[child], depth+1)
	}
	if g.name != source.All {
		for _, host := range g.hosts {
			w.line(depth+1, host)
			w.variables(depth+2, w.inv.layers[host])
		}
	}
	priority := &varSet{}
	if g.priority != 1 {
		priority.add(&Definition{Name: priorityName, value: tree.Of(g.priority)})
	}
	w.variables(depth+1, slices.Concat([]*varSet{g.vars}, w.files.of(ScopeGroup, g.name), []*varSet{priority}))
}

func (w *graphWriter) variables(depth int, layers []*varSet) {
	if !w.vars || w.err != nil {
		return
	}
	for _, d := range shown(winnersOf(layers)) {
		value, err := w.spell(d.value)
		if err != nil {
			w.err = errorAt(d.Pos, "%s: %w", d.Name, err)
			return
		}
		w.line(depth, "{"+d.Name+" = "+value+"}")
	}
}

// spell returns a value as Python prints it, which decrypts a !vault only if it
// is the whole value.
func (w *graphWriter) spell(value *tree.Node) (string, error) {
	if value.Kind == tree.Vault {
		plain, err := w.inv.reader.keyring.Decrypt(value.Text)
		return string(plain), err
	}
	data, err := value.Resolve(func(leaf *tree.Node) (any, error) { return leaf.Text, nil })
	if value.Vaulted {
		return quotedVault.ReplaceAllString(jinja.Text(data), "EncryptedString(ciphertext=$0)"), err
	}
	return jinja.Text(data), err
}

var quotedVault = regexp.MustCompile(`'\$ANSIBLE_VAULT;[^']*'`)
