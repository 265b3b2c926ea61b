package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func holds(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	got, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if info, err := os.Stat(path); err != nil || string(got) != content || info.Mode() != mode || len(entries) != 1 {
		t.Errorf("got %q, %v, %v in a folder of %v; want %q with mode %v alone", got, info, err, entries, content, mode)
	}
}

func TestWriteIsAllOrNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("n", 255))
	if err := WriteBytes(path, 0o640, []byte("old")); err != nil {
		t.Fatal(err)
	}
	failure := errors.New("half-way")
	err := Write(path, 0o644, func(f *os.File) error {
		if info, _ := f.Stat(); info.Mode() != 0o600 {
			t.Errorf("the unfinished file has mode %v", info.Mode())
		}
		_, _ = f.WriteString("ne")
		return failure
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	holds(t, path, "old", 0o640)
	if err := WriteBytes(path, 0o755, []byte("new")); err != nil {
		t.Fatal(err)
	}
	holds(t, path, "new", 0o755)
}

func TestErrorsNameTheFileAskedFor(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{filepath.Join(dir, "absent", "file"), dir} {
		failure, ok := errors.AsType[*fs.PathError](WriteBytes(path, 0o644, nil))
		if !ok || failure.Path != path {
			t.Errorf("%s: got %v", path, failure)
		}
	}
}
