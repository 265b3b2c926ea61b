package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/etcdspray/etcdspray/internal/text"
)

const maxIncludeDepth = 16

// configFile is an ssh_config(5) file. Relative Include paths start in base.
type configFile struct {
	path, base string
	required   bool
}

func readConfig(file string) ([]option, error) {
	content, err := readText(file)
	if err != nil {
		return nil, err
	}
	var list []option
	for i, line := range text.Lines(content) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		o, err := parseOption(line, fmt.Sprintf("%s:%d", file, i+1))
		if err != nil {
			return nil, err
		}
		list = append(list, o)
	}
	return list, nil
}

// readText reads and decodes a file on this machine.
func readText(file string) (string, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	content, err := text.Decode(data)
	if onLine, ok := errors.AsType[*text.Error](err); ok {
		return "", fmt.Errorf("%s:%d: %w", file, onLine.Line, onLine.Err)
	}
	return content, err
}

// configWalk gathers the options that the configuration files give one host.
type configWalk struct {
	*resolver
	host               string // what Host lines are compared with
	final, wantedFinal bool
}

func (r *resolver) applyConfig(ctx context.Context) error {
	walk := configWalk{resolver: r, host: r.alias}
	if err := walk.files(ctx); err != nil || !walk.wantedFinal {
		return err
	}
	walk.host, walk.final = r.hostName(), true
	r.list = append(r.list, newOption("HostName", strings.ReplaceAll(walk.host, "%", "%%")))
	return walk.files(ctx)
}

func (w *configWalk) files(ctx context.Context) error {
	userDir, systemDir := filepath.Join(w.dialer.self.home, ".ssh"), w.dialer.systemDir
	files := []configFile{
		{path: filepath.Join(userDir, "config"), base: userDir},
		{path: filepath.Join(systemDir, "ssh_config"), base: systemDir},
	}
	for _, o := range w.list { // the last -F wins
		if o.key == keyConfigFile {
			files = []configFile{{path: w.dialer.self.expandHome(o.value()), base: userDir, required: true}}
		}
	}
	for _, file := range files {
		if file.path == "none" {
			continue
		}
		if err := w.file(ctx, file, 0); err != nil {
			return err
		}
	}
	return nil
}

func (w *configWalk) file(ctx context.Context, file configFile, depth int) error {
	list, err := w.dialer.configs.get(file.path, func() ([]option, error) { return readConfig(file.path) })
	if errors.Is(err, fs.ErrNotExist) && !file.required {
		return nil
	}
	if err != nil {
		return fmt.Errorf("SSH configuration: %w", err)
	}
	active := true
	for _, o := range list {
		switch {
		case o.key == "host":
			active = matchesList(o.words, w.host)
		case o.key == "match":
			active, err = w.match(ctx, o)
		case active && o.key == "include":
			err = w.include(ctx, o, file.base, depth)
		case active:
			w.list, err = append(w.list, o), o.check()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *configWalk) include(ctx context.Context, o option, base string, depth int) error {
	if depth == maxIncludeDepth {
		return o.errorf("files are included more than %d levels deep; check that the file does not include itself", maxIncludeDepth)
	}
	for _, word := range o.words {
		pattern := w.expandPath(o, word)
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(base, pattern)
		}
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return o.errorf("%q: %w", word, err)
		}
		for _, found := range paths {
			if !includable(pattern, found) {
				continue
			}
			if err := w.file(ctx, configFile{path: found, base: base}, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// includable leaves out folders, and the hidden files that glob(3) would not have found.
func includable(pattern, found string) bool {
	if filepath.Base(found)[0] == '.' && filepath.Base(pattern)[0] != '.' {
		return false
	}
	info, err := os.Stat(found)
	return err == nil && !info.IsDir()
}
