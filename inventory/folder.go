package inventory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// parentFolders are the folders above the current one. Knowing them avoids symlink loops.
type parentFolders []fs.FileInfo

type folderEntry struct {
	name, path string
	info       fs.FileInfo
}

// listFolder returns the files and folders in a folder, sorted, through symlinks.
// It leaves out dangling links, devices, pipes, and links to a parent folder.
func listFolder(folder string, above parentFolders) ([]folderEntry, error) {
	listed, err := os.ReadDir(folder)
	if err != nil {
		return nil, inFile(folder, err)
	}
	var entries []folderEntry
	for _, e := range listed {
		path := filepath.Join(folder, e.Name())
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrPermission) {
			return nil, inFile(path, err)
		}
		if err != nil || slices.ContainsFunc(above, func(up fs.FileInfo) bool { return os.SameFile(up, info) }) {
			continue
		}
		if info.IsDir() || info.Mode().IsRegular() {
			entries = append(entries, folderEntry{name: e.Name(), path: path, info: info})
		}
	}
	return entries, nil
}
