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

	"github.com/etcdspray/etcdspray/internal/text"
	"github.com/etcdspray/etcdspray/inventory/internal/input"
	"github.com/etcdspray/etcdspray/inventory/internal/source"
)

var errTOML = errors.New("TOML inventories are not supported; convert it with `ansible-inventory -i FILE --list --yaml --export`")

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
	patterns = slices.Concat(patterns, []string{`^\.|^(group_vars|host_vars|vars_plugins)$`})
	re, err := regexp.Compile(strings.Join(patterns, "|"))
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
		return l.loadFolder(path, parentFolders{info})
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
	l.folders = slices.DeleteFunc(l.folders, func(earlier string) bool {
		other, err := os.Stat(earlier)
		return err == nil && os.SameFile(info, other)
	})
	l.folders = append(l.folders, path)
}

func (l *loader) loadFolder(folder string, above parentFolders) error {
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
		l.warnf(Position{File: path}, "this file is skipped, as by Ansible, because inventory_ignore_extensions "+
			"or inventory_ignore_patterns excludes it; name the file itself with -i")
	}
}

// loadFolderFile skips a file that is not an inventory, as Ansible does. Unlike Ansible it stops at
// a broken inventory, since hosts would go missing.
func (l *loader) loadFolderFile(path string) error {
	skippable, err := l.loadFile(path)
	if problem, ok := errors.AsType[*Error](err); ok && skippable {
		l.warnf(problem.Pos, "this file is skipped, because it is not an inventory: %v", problem.Err)
		return nil
	}
	return err
}

// loadFile reports, with an error, whether the file does not seem to be an inventory at all.
func (l *loader) loadFile(path string) (skippable bool, err error) {
	parsed, from, skippable, err := l.parseFile(path)
	if err != nil {
		return skippable, inFile(path, err)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return false, inFile(path, err)
	}
	return false, l.apply(parsed, from, absolute)
}

func (l *loader) parseFile(path string) (parsed *source.Source, from origin, skippable bool, err error) {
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
		return nil, from, !strings.Contains(src, "hosts"), errTOML
	case source.IsYAML(src):
		parsed, err = source.ParseYAML(src)
	default:
		from.format = FormatINI
		parsed, err = source.ParseINI(src, l.hasGroup)
	}
	if err != nil && strings.HasPrefix(src, "#!") {
		return nil, from, true, errors.New("this script is not executable; if it is an inventory script, run chmod +x on it")
	}
	skippable = err != nil && !errors.Is(err, source.ErrPlugin) && !source.MeantAsInventory(path, src)
	return parsed, from, skippable, err
}
