package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra/doc"
)

// The pages are made here so that their generator stays out of the binary.
var manPages = flag.String("man-pages", "", "keep the man pages in this folder")

func TestManPages(t *testing.T) {
	dir := cmp.Or(*manPages, t.TempDir())
	root := (&app{}).root()
	root.DisableAutoGenTag = true
	if err := doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "etcdspray", Manual: "etcdspray"}, dir); err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(filepath.Join(dir, "etcdspray-member-replace.1"))
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"readdressed", "--yes", "EXAMPLE"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the page lacks %q:\n%s", want, page)
		}
	}
}
