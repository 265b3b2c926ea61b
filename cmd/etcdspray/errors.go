package main

import (
	"errors"

	"github.com/etcdspray/etcdspray/internal/backup"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
	"github.com/etcdspray/etcdspray/internal/workflow"
	"github.com/etcdspray/etcdspray/inventory"
	"github.com/etcdspray/etcdspray/tasks"
	"github.com/etcdspray/etcdspray/tasks/etcd"
)

const (
	exitFailure  = 1
	exitBadInput = 2
	exitDiffers  = 3
)

var (
	// errDiffers ends a command that has printed what it found.
	errDiffers = errors.New("differs")
	// errReported does the same for bad input.
	errReported    = errors.New("the inventory has errors, which are among the findings")
	errInterrupted = errors.New("interrupted; run the command again to finish the job")
)

// inputError is the user's to fix: a wrong flag, argument or file.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func isInvalidInventory(err error) bool {
	return isA[*inventory.Error](err) || isA[*rules.InvalidError](err) || errors.Is(err, errReported) ||
		errors.Is(err, workflow.ErrSameMachine)
}

func isBadInput(err error) bool {
	return isA[inputError](err) || isInvalidInventory(err) || errors.Is(err, workflow.ErrLimited) || errors.Is(err, workflow.ErrNoSuchNode)
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDiffers):
		return exitDiffers
	case isBadInput(err):
		return exitBadInput
	}
	return exitFailure
}

// errorCode tells a program what kind of failure it was. docs/unattended.md lists them, and none may change.
type errorCode string

const (
	codeUsage        errorCode = "usage"
	codeInventory    errorCode = "invalid-inventory"
	codeBackup       errorCode = "bad-backup"
	codeInput        errorCode = "bad-input"
	codeNeedsConsent errorCode = "needs-consent"
	codeInterrupted  errorCode = "interrupted"
	codeLogin        errorCode = "login-failed"
	codeLocked       errorCode = "locked"
	codePreflight    errorCode = "preflight-failed"
	codeTask         errorCode = "task-failed"
	codeNotVerified  errorCode = "not-verified"
	codeStorage      errorCode = "storage-failed"
	codeOther        errorCode = "failed"
)

// codedError has a code that its cause does not show.
type codedError struct {
	error
	code errorCode
}

func (e codedError) Unwrap() error { return e.error }

func withCode(code errorCode, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}

func codeOf(err error) errorCode {
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	switch {
	case errors.Is(err, errInterrupted):
		return codeInterrupted
	case isInvalidInventory(err):
		return codeInventory
	case isBadInput(err):
		return codeInput
	case errors.Is(err, etcd.ErrDowntime):
		return codeNeedsConsent
	case errors.Is(err, workflow.ErrLogin):
		return codeLogin
	case errors.Is(err, tasks.ErrLocked):
		return codeLocked
	case errors.Is(err, workflow.ErrPreflight):
		return codePreflight
	case errors.Is(err, workflow.ErrNotVerified):
		return codeNotVerified
	case errors.Is(err, backup.ErrStorage):
		return codeStorage
	}
	return codeOther
}
