// Package text turns files, however an editor saved them, into plain UTF-8.
package text

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxSize is the most that one file or command may hold or print.
const MaxSize = 32 << 20

// ErrTooLarge reports input past MaxSize.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxSize>>20)

// ErrBinary reports a file that is no text.
var ErrBinary = errors.New("found a NUL byte, so this is not UTF-8 text; save the file as UTF-8")

// Error is a fault on a line of a file that the caller knows.
type Error struct {
	Line int // 0 for the file as a whole
	Err  error
}

// Errorf returns a fault on the given line.
func Errorf(line int, format string, args ...any) *Error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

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
	s := string(data)
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", Errorf(0, "the UTF-16 text ends in half a character; save the file as UTF-8")
		}
		s = decodeUTF16(data, order)
	}
	s = strings.TrimLeft(s, "\ufeff")
	s = strings.TrimSuffix(s, "\x1a") // the end-of-file mark of DOS tools
	if strings.Contains(s, "\r") {
		s = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(s)
	}
	if before, _, found := strings.Cut(s, "\x00"); found {
		return "", &Error{Line: 1 + strings.Count(before, "\n"), Err: ErrBinary}
	}
	if utf8.ValidString(s) {
		return s, nil
	}
	return mendComments(s)
}

// utf16Order recognises UTF-16 by its mark or by two leading ASCII characters.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return binary.BigEndian
	case len(data) < 4:
		return nil
	case data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return binary.LittleEndian
	case data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return binary.BigEndian
	}
	return nil
}

func decodeUTF16(data []byte, order binary.ByteOrder) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// mendComments accepts a legacy encoding in comments only: anywhere else, a
// guess at the encoding would be a guess at a value.
func mendComments(s string) (string, error) {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		if !utf8.ValidString(withoutComment(line)) {
			return "", Errorf(i+1, "this line is not UTF-8 (perhaps Latin-1 or Windows-1252); save the file as UTF-8")
		}
		lines[i] = strings.ToValidUTF8(line, "\ufffd")
	}
	return strings.Join(lines, "\n"), nil
}

// withoutComment cuts off what is certainly a comment, in INI and YAML alike.
func withoutComment(line string) string {
	if IsComment(line) {
		return ""
	}
	code, _, _ := strings.Cut(line, " #")
	if strings.Count(code, `"`)%2 == 0 && strings.Count(code, `'`)%2 == 0 {
		return code
	}
	return line
}

// IsComment reports whether a line holds nothing but space or a comment.
func IsComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#' || line[0] == ';'
}
