// Package text decodes the files that users write: UTF-8, or UTF-16 that starts with a byte order mark.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// ErrNUL reports binary data, UTF-32, or UTF-16 without a byte order mark.
	ErrNUL = errors.New("this line has a NUL byte, so it is not UTF-8 text; save the file as UTF-8")
	// ErrInvalid reports an encoding such as Latin-1, or a damaged file.
	ErrInvalid = errors.New("this line is not valid UTF-8; save the file as UTF-8")
	// ErrTwoMarks reports a second byte order mark, which would become part of the first word.
	ErrTwoMarks = errors.New("the file starts with two byte order marks; save the file as UTF-8 without a mark")
)

// Error is an error on a line of a file. The caller adds the file's name.
type Error struct {
	Line int // 0 for the file as a whole
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Decode returns data as UTF-8, without its byte order mark. Its errors are of type *Error.
func Decode(data []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &Error{Err: err}
	}
	s := string(decoded)
	if at := strings.IndexByte(s, 0); at >= 0 {
		return "", errorAt(s, at, ErrNUL)
	}
	if strings.HasPrefix(s, "\ufeff") {
		return "", errorAt(s, 0, ErrTwoMarks)
	}
	// The decoder reports no bad input. It passes on bad UTF-8, and puts U+FFFD in the place of bad UTF-16.
	if utf8.Valid(data) {
		return s, nil
	}
	if at := strings.IndexRune(s, utf8.RuneError); at >= 0 {
		return "", errorAt(s, at, ErrInvalid)
	}
	return s, nil
}

func errorAt(s string, offset int, err error) *Error {
	return &Error{Line: len(Lines(s[:offset])), Err: err}
}

// Encode is the reverse of Decode: it returns s with the encoding and the byte order mark of original.
func Encode(s string, original []byte) ([]byte, error) {
	for mark, encoder := range map[string]transform.Transformer{
		"\xef\xbb\xbf": unicode.UTF8.NewEncoder(),
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder(),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder(),
	} {
		if bytes.HasPrefix(original, []byte(mark)) {
			data, _, err := transform.Append(encoder, []byte(mark), []byte(s))
			return data, err
		}
	}
	return []byte(s), nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Lines splits s at the line ends of any system.
func Lines(s string) []string { return strings.Split(lineEnds.Replace(s), "\n") }
