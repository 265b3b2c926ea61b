package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/text"
	"github.com/etcdspray/etcdspray/inventory"
)

const (
	cfgName      = "ansible.cfg"
	systemFolder = "/etc/ansible"
)

// cfgEntry is a value in ansible.cfg.
type cfgEntry struct {
	key, text string
	pos       inventory.Position
}

// findCfg returns the ansible.cfg that Ansible would read, or "".
func findCfg() (path string, warnings []string) {
	if named := os.Getenv("ANSIBLE_CONFIG"); named != "" {
		path = expandPath(named)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			path = filepath.Join(path, cfgName)
		}
		if exists(path) {
			return path, nil
		}
		warnings = append(warnings, fmt.Sprintf("ANSIBLE_CONFIG names %s, which does not exist; correct the path or unset it", path))
	}
	if here, err := os.Stat("."); err == nil && exists(cfgName) {
		if here.Mode()&0o002 == 0 {
			return cfgName, warnings
		}
		warnings = append(warnings, "./ansible.cfg is ignored, as by Ansible, because anyone can write to this folder; "+
			"run chmod o-w . or set ANSIBLE_CONFIG")
	}
	for _, path := range []string{remote.ExpandHome("~/." + cfgName), filepath.Join(systemFolder, cfgName)} {
		if exists(path) {
			return path, warnings
		}
	}
	return "", warnings
}

// parseCfg reads the INI dialect of Python's configparser into entries named section.key.
func parseCfg(path string, data []byte) (map[string]cfgEntry, error) {
	content, err := decode(path, data)
	if err != nil {
		return nil, err
	}
	p := cfgParser{entries: map[string]cfgEntry{}}
	comment := regexp.MustCompile(`^\s*#.*|(^|\s);.*`)
	for i, line := range text.Lines(content) {
		pos := inventory.Position{File: path, Line: i + 1}
		if err := p.line(comment.ReplaceAllString(line, ""), pos); err != nil {
			return nil, &inventory.Error{Pos: pos, Err: err}
		}
	}
	return p.entries, nil
}

type cfgParser struct {
	entries      map[string]cfgEntry
	section, key string
	indent       int // of key; deeper lines continue its value
}

func (p *cfgParser) line(line string, pos inventory.Position) error {
	text := strings.TrimSpace(line)
	indent := strings.Index(line, text)
	separator := strings.IndexAny(text, "=:")
	switch {
	case text == "":
	case p.key != "" && indent > p.indent:
		entry := p.entries[p.key]
		entry.text = strings.TrimSpace(entry.text + "\n" + text)
		p.entries[p.key] = entry
	case text[0] == '[' && strings.Contains(text, "]"):
		p.section, p.key = text[1:strings.LastIndex(text, "]")], ""
	case separator <= 0:
		return errors.New("expected [section] or key = value")
	case p.section == "":
		return errors.New("this setting is in no section; put [defaults] above it")
	default:
		key := strings.ToLower(strings.TrimSpace(text[:separator]))
		p.key, p.indent = p.section+"."+key, indent
		p.entries[p.key] = cfgEntry{key, strings.TrimSpace(text[separator+1:]), pos}
	}
	return nil
}

// fromCfg returns the entry that gives a setting its value.
func (s setting) fromCfg(entries map[string]cfgEntry) (winner cfgEntry, found bool) {
	for name := range strings.FieldsSeq(s.ini) {
		_, key, _ := strings.Cut(name, ".")
		entry, ok := entries[name]
		if !ok {
			entry, ok = entries["DEFAULT."+key]
		}
		if ok {
			winner, found = cfgEntry{key, unquote(entry.text), entry.pos}, true
		}
	}
	return winner, found
}

func unquote(text string) string {
	if len(text) >= 2 && strings.IndexByte(`"'`, text[0]) >= 0 && strings.IndexByte(text[1:], text[0]) == len(text)-2 {
		return text[1 : len(text)-1]
	}
	return text
}
