package jinja

import (
	"errors"
	"fmt"
)

// UndefinedError reports the use of a variable, attribute or item that does not exist.
type UndefinedError struct {
	Name string // as the template spells it, such as "ip" or "hostvars[host].ip"
}

func (e *UndefinedError) Error() string { return fmt.Sprintf("'%s' is undefined", e.Name) }

type unsupportedError struct{ construct string }

func (e unsupportedError) Error() string { return e.construct + " is not supported" }
func (unsupportedError) Unwrap() error   { return errors.ErrUnsupported }

// A failure is an error in the place of a value. As in Ansible, it does no harm until something needs the
// value: it can be stored, passed through filters, and replaced by default() if it means "undefined".
//
// Needing it panics with it. The panic ends at the nearest filter, test or call, where it becomes
// a value again, or else at Eval.
type failure struct {
	err   error
	fatal bool // only Eval may stop the panic
	blank bool // see blank
}

// Deferred returns a value for an Env to put in a list or Dict in the place of an element that failed with err.
// Only templates that use that element fail.
func Deferred(err error) any { return &failure{err: err} }

func undefined(name string) *failure { return &failure{err: &UndefinedError{Name: name}} }

func failed(format string, args ...any) *failure {
	return &failure{err: fmt.Errorf(format, args...)}
}

func unsupported(format string, args ...any) *failure {
	return &failure{err: unsupportedError{fmt.Sprintf(format, args...)}}
}

func (f *failure) asFatal() *failure { return &failure{err: f.err, fatal: true} }

// blank is the value of "a if b" when b is false. It is false, and empty beside other text, but default() keeps it.
func blank() *failure {
	f := unsupported("an inline if without else, other than beside text,")
	f.blank = true
	return f
}

func isBlank(v any) bool {
	f, ok := v.(*failure)
	return ok && f.blank
}

func isUndefined(v any) bool {
	f, ok := v.(*failure)
	if ok {
		_, ok = errors.AsType[*UndefinedError](f.err)
	}
	return ok
}

// need returns v, unless it is a failure.
func need(v any) any {
	if f, ok := v.(*failure); ok {
		panic(f)
	}
	return v
}

// must returns v, unless there is an error.
func must[T any](v T, err error) T {
	if err != nil {
		panic(&failure{err: err})
	}
	return v
}

// recovered returns the failure that recover() gave, if any. Other panics are bugs, and go on.
func recovered(r any) *failure {
	f, ok := r.(*failure)
	if !ok && r != nil {
		panic(r)
	}
	return f
}
