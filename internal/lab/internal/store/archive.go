package store

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

// tree is the content of an archive. A name that ends in a slash is a folder.
type tree map[string]node

// node is a copy of the file source, a symbolic link, or a text. Its mode is 0755 unless set.
type node struct {
	source, link, text string
	mode               int64
}

func programTree(programs map[string]string) tree {
	files := tree{}
	for name, source := range programs {
		files[name] = node{source: source}
	}
	return files
}

// linksTo returns links in folder that all lead to target.
func linksTo(target, folder string, names ...string) tree {
	links := tree{}
	for _, name := range names {
		links[folder+"/"+name] = node{link: target}
	}
	return links
}

func merged(trees ...tree) tree {
	all := tree{}
	for _, t := range trees {
		maps.Copy(all, t)
	}
	return all
}

// writeArchive writes programs, given as name to source, to a reproducible .tar.gz.
func writeArchive(target string, level int, programs map[string]string) error {
	return writeTree(target, level, programTree(programs))
}

func writeTree(target string, level int, files tree) error {
	file, err := os.Create(target)
	if err != nil {
		return err
	}
	defer file.Close()
	zipped, err := gzip.NewWriterLevel(file, level)
	if err != nil {
		return err
	}
	folders := tree{}
	for name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			folders[dir+"/"] = node{}
		}
	}
	entries := merged(folders, files)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := addEntry(archive, name, entries[name]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close(), file.Close())
}

func addEntry(archive *tar.Writer, name string, n node) error {
	header := &tar.Header{Name: name, Mode: cmp.Or(n.mode, 0o755), ModTime: time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)}
	var content io.Reader = strings.NewReader(n.text)
	header.Size = int64(len(n.text))
	switch {
	case n.link != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, n.link
	case n.source != "":
		file, err := os.Open(n.source)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		content, header.Size = file, info.Size()
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return err
}
