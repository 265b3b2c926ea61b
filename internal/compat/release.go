// Package compat holds the source of the last release, and the tests that compare its Go API, commands and flags with today's.
// It is no part of the product; see docs/testing.md.
package compat

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed" // for the release's files
	"fmt"
	"os/exec"
	"strings"
)

var (
	//go:embed release/commit
	commitFile string
	// The source is committed, so that a shallow clone or an exported tree is tested too.
	//go:embed release/source.tar.gz
	sourceArchive []byte
)

// ReleasedCommit is the commit that today's code must stay compatible with.
func ReleasedCommit() string { return strings.TrimSpace(commitFile) }

// UnpackRelease writes the source of the released commit, without its tests, into an existing folder.
func UnpackRelease(dir string) error {
	if err := checkArchive(sourceArchive, ReleasedCommit()); err != nil {
		return fmt.Errorf("internal/compat/release/source.tar.gz: %w; run `make release-source`", err)
	}
	unpack := exec.Command("tar", "-x", "-z", "-f", "-", "--no-same-owner", "-C", dir)
	unpack.Stdin = bytes.NewReader(sourceArchive)
	if out, err := unpack.CombinedOutput(); err != nil {
		return fmt.Errorf("unpack the released source: %w: %s", err, out)
	}
	return nil
}

// checkArchive compares a commit with the one that `git archive` wrote into the first header.
func checkArchive(archive []byte, commit string) error {
	content, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	header, err := tar.NewReader(content).Next()
	if err != nil {
		return err
	}
	if archived := header.PAXRecords["comment"]; archived != commit {
		return fmt.Errorf("it holds commit %q, but the released commit is %q", archived, commit)
	}
	return nil
}
