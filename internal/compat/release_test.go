package compat

import (
	"strings"
	"testing"
)

func TestArchiveHoldsTheReleasedCommit(t *testing.T) {
	if err := checkArchive(sourceArchive, ReleasedCommit()); err != nil {
		t.Fatalf("%v; run `make release-source`", err)
	}
	if checkArchive(sourceArchive, strings.Repeat("0", 40)) == nil {
		t.Error("the archive was accepted for another commit")
	}
	if checkArchive(nil, ReleasedCommit()) == nil {
		t.Error("an empty archive was accepted")
	}
}
