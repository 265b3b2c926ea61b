package store

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// installedFiles returns the files that match patterns in a stack of layers, the top one first,
// and in lib the libraries that they need, directly or not. It leaves out the libraries in have.
func installedFiles(layers, patterns []string, have map[string]string) (tree, error) {
	files := tree{}
	var unread []string
	for _, pattern := range patterns {
		found, err := findInLayers(layers, pattern)
		if err != nil {
			return nil, err
		}
		for name, source := range found {
			files[name] = node{source: source}
			unread = append(unread, source)
		}
	}
	for ; len(unread) > 0; unread = unread[1:] {
		libraries, err := neededLibraries(unread[0])
		if err != nil {
			return nil, err
		}
		for _, library := range libraries {
			name := "lib/" + library
			if have[name] != "" || files[name].source != "" {
				continue
			}
			found, err := findInLayers(layers, "usr/lib/*-linux-gnu/"+library)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", unread[0], err)
			}
			for _, source := range found {
				files[name] = node{source: source}
				unread = append(unread, source)
			}
		}
	}
	return files, nil
}

// findInLayers maps the names that match pattern to their files in the topmost layer that has them.
func findInLayers(layers []string, pattern string) (map[string]string, error) {
	found := map[string]string{}
	for _, layer := range slices.Backward(layers) {
		names, err := fs.Glob(os.DirFS(layer), pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			found[name] = filepath.Join(layer, name)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no installed package has %s", pattern)
	}
	return found, nil
}

// neededLibraries returns nothing for a file that is neither a program nor a library.
func neededLibraries(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if err != nil || !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file.ImportedLibraries()
}
