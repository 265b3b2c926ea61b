package deprecations

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/etcdspray/etcdspray/deprecations/internal/draft"
	"github.com/etcdspray/etcdspray/deprecations/internal/edit"
	"github.com/etcdspray/etcdspray/inventory"
)

// A fixer is the inventory with some changes made in memory.
type fixer struct {
	// checker sees the files alone, since a change must be right on the next
	// run too, whatever -e it has. full sees the extra variables as well.
	*checker
	full *checker

	load  inventory.Options
	opts  Options
	disk  map[string][]byte // each file as it was first read
	draft *draft.Draft
	// owners has the group of each new or moved path in group_vars.
	owners map[string]string
}

func newFixer(load inventory.Options, opts Options) (*fixer, error) {
	load.AllowSideEffects = false
	if load.VaultSecrets != nil {
		load.VaultSecrets = sync.OnceValues(load.VaultSecrets)
	}
	f := &fixer{load: load, opts: opts, disk: map[string][]byte{}, draft: draft.New(), owners: map[string]string{}}
	return f, f.reload()
}

func (f *fixer) fork() *fixer {
	next := *f
	next.draft, next.owners = f.draft.Clone(), maps.Clone(f.owners)
	return &next
}

// read returns a file as the draft has it.
func (f *fixer) read(path string) ([]byte, error) {
	if content, changed := f.draft.Content(path); changed {
		return content, nil
	}
	if content, seen := f.disk[path]; seen {
		return content, nil
	}
	read := f.load.ReadFile
	if read == nil {
		read = readLimited
	}
	content, err := read(path)
	if err == nil {
		f.disk[path] = content
	}
	return content, err
}

// readEditable is read for all but pipes and devices.
func (f *fixer) readEditable(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errNotInAFile
	}
	return f.read(path)
}

func (f *fixer) reload() (err error) {
	if f.checker, err = f.check(nil); err != nil || len(f.load.ExtraVars) == 0 {
		f.full = f.checker
		return err
	}
	f.full, err = f.check(f.load.ExtraVars)
	return err
}

func (f *fixer) check(extraVars []string) (*checker, error) {
	load := f.load
	load.ExtraVars, load.ReadFile = extraVars, f.read
	inv, err := inventory.Load(load)
	if err == nil && len(f.owners) > 0 {
		inv, err = inv.WithGroupVars(f.owners)
	}
	if err != nil {
		return nil, err
	}
	return newChecker(inv, f.opts, f.readEditable)
}

// A batch is edits that are made together, by file.
type batch map[string][]edit.Edit

// rewrite commits what how makes of each definition.
func (f *fixer) rewrite(defs []*inventory.Definition, how func(*inventory.Definition, *edit.Entry) ([]edit.Edit, error)) error {
	b := batch{}
	for _, d := range defs {
		entry, err := f.sources.entry(d)
		if err != nil {
			return fmt.Errorf("%s: %w", d.Pos, err)
		}
		edits, err := how(d, entry)
		if err != nil {
			return fmt.Errorf("%s: %w", d.Pos, err)
		}
		b[d.Pos.File] = append(b[d.Pos.File], edits...)
	}
	return f.commit(b)
}

// commit puts a batch into the draft and reads the result back. Definitions
// from before it are stale afterwards. Batches are written in this order.
func (f *fixer) commit(b batch) error {
	paths := map[string]string{} // one name for each file
	for _, path := range slices.Sorted(maps.Keys(b)) {
		if first, linked := paths[draft.Real(path)]; linked {
			b[first] = append(b[first], b[path]...)
		} else if len(b[path]) > 0 {
			paths[draft.Real(path)] = path
		}
	}
	if len(paths) == 0 {
		return nil
	}
	for _, path := range slices.Sorted(maps.Values(paths)) {
		before, err := f.read(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		doc, err := edit.Parse(before)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		after, err := doc.Apply(b[path])
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		f.draft.Write(path, before, after)
	}
	return f.readBack()
}

func (f *fixer) readBack() error {
	if err := f.reload(); err != nil {
		return fmt.Errorf("the inventory would no longer load: %w", err)
	}
	return nil
}
