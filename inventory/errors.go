package inventory

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
)

// A Position is a line of a file. File is spelled as the user spelled it, or is
// "-e" or "-i". Line is 0 for a whole file and for what has no lines.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Position) prefix() string {
	if p.File == "" {
		return ""
	}
	return p.String() + ": "
}

// An Error is a problem in the user's input. Pos is zero if no file is the cause.
type Error struct {
	Pos Position
	Err error
}

func (e *Error) Error() string { return e.Pos.prefix() + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// A Warning is about input that Ansible accepts but the user may not have meant.
type Warning struct {
	Pos     Position
	Message string
}

func (w Warning) String() string { return w.Pos.prefix() + w.Message }

func errorAt(pos Position, format string, args ...any) *Error {
	return &Error{Pos: pos, Err: fmt.Errorf(format, args...)}
}

// inFile places an error that came from reading or parsing file.
func inFile(file string, err error) *Error {
	pos := Position{File: file}
	if onLine, ok := errors.AsType[*input.Error](err); ok {
		pos.Line, err = onLine.Line, onLine.Err
	} else if onPath, ok := errors.AsType[*fs.PathError](err); ok && onPath.Path == file {
		err = onPath.Err
	}
	return &Error{Pos: pos, Err: err}
}
