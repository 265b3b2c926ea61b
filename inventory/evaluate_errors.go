package inventory

import (
	"errors"
	"fmt"
	"strings"
)

var errLongChain = fmt.Errorf("variables refer to one another deeper than the limit of %d levels", maxChain)

type cycleError struct{ names []string }

func (e *cycleError) Error() string {
	return "the variable refers to itself: " + strings.Join(e.names, " -> ")
}

// A factError came from Layers.Facts, which may do better the next time.
type factError struct {
	error
	host, name string
}

func (e factError) Unwrap() error { return e.error }

type redactedError struct {
	err     error
	instead string
}

func (e *redactedError) Error() string { return e.instead }
func (e *redactedError) Unwrap() error { return e.err }

// isUncacheable reports whether err depends on when, or from where, a value
// was asked for, and so must not be remembered.
func isUncacheable(err error) bool {
	_, fact := errors.AsType[factError](err)
	return fact || dependsOnCaller(err)
}

func dependsOnCaller(err error) bool {
	_, cycle := errors.AsType[*cycleError](err)
	return cycle || errors.Is(err, errLongChain)
}

// redact hides a message that may quote a template from an encrypted file.
func (f *frame) redact(err error) error {
	_, placed := errors.AsType[*Error](err)
	if err == nil || placed || f.of.definition == nil || !f.of.definition.encrypted {
		return err
	}
	const message = "its template fails (the details would reveal the encrypted file); " +
		`if "{{" or "{%" is part of a password, tag the value !unsafe`
	return &redactedError{err: err, instead: message}
}

// withPosition gives err the position of v, unless a definition further in has it.
func (f *frame) withPosition(v variable, err error) error {
	if err == nil {
		return nil
	}
	inner, named := errors.AsType[*Error](err)
	if _, inCycle := errors.AsType[*cycleError](err); inCycle && named {
		err = inner // without what Facts wrapped around it on every round
	}
	switch {
	case named && (inner.Pos.File != "" || v.definition == nil):
		return err
	case v.name == "":
		return &Error{Err: err}
	}
	var pos Position
	if v.definition != nil {
		pos = v.definition.Pos
		if pos.Line > 0 && f.leaf != nil && f.leaf != v.node {
			pos.Line = f.leaf.Line
		}
	}
	return errorAt(pos, "%s of host %s: %w", v.name, v.host, err)
}
