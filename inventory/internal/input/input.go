// Package input reads an inventory's files, within a limit on their size.
package input

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/etcdspray/etcdspray/internal/text"
)

// MaxSize is the most that one file or command may hold or print.
const MaxSize = 32 << 20

// ErrTooLarge reports input past MaxSize.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxSize>>20)

// Error is an error on a line of a file. The caller adds the file's name.
type Error = text.Error

// Errorf returns an error on the given line.
func Errorf(line int, format string, args ...any) *Error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

// ReadFile reads a file or a pipe of at most MaxSize bytes.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// ExpandHome does what the shell leaves undone in "-e @~/vars.yml".
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// Decode returns UTF-8 with no byte order mark and with "\n" ending each line.
// Lines and columns stay where an editor shows them.
func Decode(data []byte) (string, error) {
	s, err := text.Decode(data)
	s = strings.TrimSuffix(s, "\x1a") // the end-of-file mark of DOS tools
	return strings.Join(text.Lines(s), "\n"), err
}

// IsComment reports whether a line holds nothing but space or a comment.
func IsComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == ';'
}
