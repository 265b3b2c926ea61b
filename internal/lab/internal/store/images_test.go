package store

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/etcdspray/etcdspray/internal/lab/internal/sys"
)

func TestTreeHasLinksTextsAndModes(t *testing.T) {
	target := filepath.Join(t.TempDir(), "out")
	check(t, writeTree(target, gzip.BestSpeed, merged(linksTo("busybox", "bin", "cp"), tree{
		"etc/group": {text: "root", mode: 0o644},
		"tmp/":      {mode: 0o1777},
		"tmp/a/":    {},
	})))
	file, err := os.Open(target)
	check(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	check(t, err)
	var got []string
	archive := tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		got = append(got, strings.TrimSpace(fmt.Sprintln(header.FileInfo().Mode(), header.Size, header.Name, header.Linkname)))
	}
	want := []string{
		"drwxr-xr-x 0 bin/", "Lrwxr-xr-x 0 bin/cp busybox", "drwxr-xr-x 0 etc/", "-rw-r--r-- 4 etc/group",
		"dtrwxrwxrwx 0 tmp/", "drwxr-xr-x 0 tmp/a/",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestInstalledFilesComeFromTheTopLayer(t *testing.T) {
	top, base := t.TempDir(), t.TempDir()
	for _, file := range []string{top + "/etc/a", base + "/etc/a", base + "/etc/b", base + "/other"} {
		check(t, sys.WriteFile(file, "", 0o644))
	}
	got, err := installedFiles([]string{top, base}, []string{"etc/*"}, nil)
	check(t, err)
	if want := (tree{"etc/a": {source: top + "/etc/a"}, "etc/b": {source: base + "/etc/b"}}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := installedFiles([]string{top, base}, []string{"usr/sbin/nft"}, nil); !strings.Contains(fmt.Sprint(err), "usr/sbin/nft") {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestInstalledFilesBringTheirLibraries(t *testing.T) {
	const program, libc = "usr/bin/sleep", "lib/libc.so.6"
	if found, _ := filepath.Glob("/usr/lib/*-linux-gnu/libc.so.6"); len(found) != 1 || !exists("/"+program) {
		t.Skip("this machine is not laid out like a lab host")
	}
	got, err := installedFiles([]string{"/"}, []string{program}, nil)
	check(t, err)
	// Only libc names the loader.
	names := slices.Sorted(maps.Keys(got))
	if !slices.Contains(names, libc) || !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "lib/ld-") }) {
		t.Errorf("got %v, want libc and the loader too", names)
	}
	got, err = installedFiles([]string{"/"}, []string{program}, map[string]string{libc: "in another layer"})
	check(t, err)
	if _, ok := got[libc]; ok {
		t.Error("libc is packed twice")
	}
}

func TestChangedImageIsPackedAgain(t *testing.T) {
	changed := balancerImages()
	before := imageInputs("packages", balancerImages())
	if !slices.Equal(before, imageInputs("packages", changed)) {
		t.Error("the same images have two recipes")
	}
	changed[0].other["tmp/"] = node{mode: 0o700}
	if slices.Equal(before, imageInputs("packages", changed)) {
		t.Error("two images share a recipe")
	}
}
