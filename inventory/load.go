package inventory

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/internal/text"
	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/source"
)

// Options say what to load.
type Options struct {
	Sources   []string // as -i: files, folders, scripts and lists such as "a,b,"
	ExtraVars []string // as -e: "k=v", JSON, YAML or "@file"

	// VaultSecrets is called at most once, and only when something must be decrypted.
	VaultSecrets func() ([]VaultSecret, error)
	// AllowSideEffects permits lookups that run a command or write a file.
	// Inventory scripts run regardless, since they are the inventory.
	AllowSideEffects bool

	// IgnoreExtensions are the endings of names to skip in a folder of sources.
	// nil means those of ansible-core 2.19, which reads .ini files.
	IgnoreExtensions []string
	// IgnorePatterns are regular expressions for more names to skip. nil means
	// the folders that Kubespray writes there: artifacts and credentials.
	IgnorePatterns []string

	// ReadFile reads sources and files of variables; nil means the disk. Folders
	// are always listed from the disk.
	ReadFile func(path string) ([]byte, error)
}

// A VaultSecret is a vault password and the id it was given under, if any.
type VaultSecret struct {
	ID       string
	Password []byte
}

// Load reads an inventory as Ansible sees it. Its errors are of type *Error.
func Load(options Options) (*Inventory, error) {
	ignored, err := ignoreRule(options)
	if err != nil {
		return nil, err
	}
	inv := &Inventory{graph: newGraph(), reader: newReader(options), extra: &varSet{}}
	l := &loader{Inventory: inv, ignored: ignored}
	for _, name := range options.Sources {
		if err := l.loadSource(name); err != nil {
			return nil, err
		}
	}
	l.warnOfNamesakes()
	l.explainNoHosts()
	if err := l.findVarsFiles(); err != nil {
		return nil, err
	}
	for _, arg := range options.ExtraVars {
		if err := l.loadExtra(arg); err != nil {
			return nil, err
		}
	}
	if err := inv.finish(); err != nil {
		return nil, err
	}
	if inv.err != nil {
		return nil, inv.err
	}
	inv.kubespray = sync.OnceValue(inv.deriveKubespray)
	return inv, nil
}

// finish derives all that follows from the graph. It fails only if the graph is
// invalid; trouble with a file of variables is left in inv.err.
func (inv *Inventory) finish() error {
	if err := inv.reconcile(); err != nil {
		return err
	}
	inv.err = inv.openVarsFiles()
	inv.indexMembers()
	inv.stackLayers()
	return nil
}

// loader is the only thing that changes an Inventory.
type loader struct {
	*Inventory
	ignored    func(name string) bool
	folders    []string // where group_vars and host_vars may be, weakest first
	skippedINI []string
}

func (l *loader) warnf(pos Position, format string, args ...any) {
	l.warnings = append(l.warnings, Warning{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

func defaultIgnoredExtensions() []string {
	return []string{".pyc", ".pyo", ".swp", ".bak", "~", ".rpm", ".md", ".txt", ".rst", ".orig", ".cfg", ".retry"}
}

func hasAnySuffix(name string, suffixes []string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

func ignoreRule(options Options) (func(name string) bool, error) {
	extensions, patterns := options.IgnoreExtensions, options.IgnorePatterns
	if extensions == nil {
		extensions = defaultIgnoredExtensions()
	}
	if patterns == nil {
		patterns = []string{`^(artifacts|credentials)$`}
	}
	re, err := regexp.Compile(strings.Join(slices.Concat(patterns, []string{`^\.|^(group_vars|host_vars|vars_plugins)$`}), "|"))
	if err != nil {
		return nil, errorAt(Position{}, "inventory_ignore_patterns: %w", err)
	}
	return func(name string) bool { return hasAnySuffix(name, extensions) || re.MatchString(name) }, nil
}

func (l *loader) loadSource(name string) error {
	if name == "" {
		return nil
	}
	path := input.ExpandHome(name)
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(name, ","):
		return l.apply(source.ParseList(name), origin{file: "-i", format: FormatOther}, name)
	case err == nil && info.IsDir():
		l.addFolder(path)
		return l.loadFolder(path, trail{info})
	}
	l.addFolder(filepath.Dir(path))
	_, err = l.loadFile(path)
	if errors.Is(err, fs.ErrNotExist) && info == nil {
		return errorAt(Position{File: path}, "%w; check the path, or end a single host's name with a comma", fs.ErrNotExist)
	}
	return err
}

// addFolder keeps a folder's last mention, which is the one that decides precedence.
func (l *loader) addFolder(path string) {
	info, err := os.Stat(path)
	if err != nil {
		return
	}
	l.folders = append(slices.DeleteFunc(l.folders, func(earlier string) bool {
		other, err := os.Stat(earlier)
		return err == nil && os.SameFile(info, other)
	}), path)
}

func (l *loader) loadFolder(folder string, above trail) error {
	entries, err := listFolder(folder, above)
	if err != nil {
		return err
	}
	for _, e := range entries {
		switch {
		case l.ignored(e.name):
			if filepath.Ext(e.name) == ".ini" {
				l.skippedINI = append(l.skippedINI, e.path)
			}
		case e.info.IsDir():
			err = l.loadFolder(e.path, append(above, e.info))
		default:
			err = l.loadFolderFile(e.path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// explainNoHosts is for Kubespray's own ansible.cfg, which hides the hosts of its own sample from `-i FOLDER`.
func (l *loader) explainNoHosts() {
	if len(l.hosts) > 0 {
		return
	}
	for _, path := range l.skippedINI {
		l.warnf(Position{File: path}, "skipped, as by Ansible, since inventory_ignore_extensions or a pattern excludes it from a folder; name the file itself with -i")
	}
}

// loadFolderFile skips a stray file, as Ansible does. Unlike Ansible it stops at
// a broken inventory, since hosts would go missing.
func (l *loader) loadFolderFile(path string) error {
	stray, err := l.loadFile(path)
	if fault, ok := errors.AsType[*Error](err); ok && stray {
		l.warnf(fault.Pos, "skipped, as it is no inventory: %v", fault.Err)
		return nil
	}
	return err
}

// loadFile reports, with an error, whether the file seems to be no inventory at all.
func (l *loader) loadFile(path string) (stray bool, err error) {
	parsed, from, stray, err := l.parseFile(path)
	if err != nil {
		return stray, inFile(path, err)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return false, inFile(path, err)
	}
	return false, l.apply(parsed, from, absolute)
}

func (l *loader) parseFile(path string) (parsed *source.Source, from origin, stray bool, err error) {
	if source.IsScript(path) {
		parsed, err = source.RunScript(path)
		return parsed, origin{file: path, format: FormatOther}, errors.Is(err, source.ErrNotJSON), err
	}
	src, from, err := l.reader.text(path, true)
	switch {
	case errors.Is(err, text.ErrNUL): // binary data can be skipped, but not an inventory in the wrong encoding
		return nil, from, !source.MeantAsInventory(path, strings.ReplaceAll(src, "\x00", "")), err
	case err != nil:
		return nil, from, false, err
	case filepath.Ext(path) == ".toml":
		return nil, from, !strings.Contains(src, "hosts"), errors.New("TOML inventories are not supported; convert it with `ansible-inventory -i FILE --list --yaml --export`")
	case source.IsYAML(src):
		parsed, err = source.ParseYAML(src)
	default:
		from.format = FormatINI
		parsed, err = source.ParseINI(src, l.hasGroup)
	}
	if err != nil && strings.HasPrefix(src, "#!") {
		return nil, from, true, errors.New("this script is not executable; if it is an inventory script, run chmod +x on it")
	}
	return parsed, from, err != nil && !errors.Is(err, source.ErrPlugin) && !source.MeantAsInventory(path, src), err
}
