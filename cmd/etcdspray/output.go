package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/spf13/pflag"

	"github.com/etcdspray/etcdspray/internal/ui"
)

// document holds a command's JSON back until the command has ended, so that an error can go into it.
type document struct {
	to io.Writer
	// A second Ctrl-C ends the command from another goroutine.
	mu      sync.Mutex
	content bytes.Buffer
	isSent  bool
}

func (d *document) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.content.Write(p)
}

type failure struct {
	Code    errorCode `json:"code"`
	Message string    `json:"message"`
}

func (d *document) send(f *failure) (err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isSent {
		return nil
	}
	if d.isSent = true; f == nil {
		_, err = d.content.WriteTo(d.to)
		return err
	}
	keys := map[string]json.RawMessage{}
	// A command that has failed may have written nothing, or only a part.
	_ = json.Unmarshal(d.content.Bytes(), &keys)
	var encoded bytes.Buffer
	err = ui.JSON(&encoded, f)
	keys["error"] = encoded.Bytes()
	return errors.Join(err, ui.JSON(d.to, keys))
}

// formatIn finds --format in a command line that could not be parsed as a whole.
func formatIn(args []string) string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	format := flags.String("format", "text", "")
	_ = flags.Parse(args)
	return *format
}

// end tells of a command's failure, also in the format that was asked for, and gives the exit code.
func (a *app) end(err error) int {
	a.console.Clear()
	var f *failure
	if err != nil && !errors.Is(err, errDiffers) {
		f = &failure{codeOf(err), a.redact(err.Error())}
		if !errors.Is(err, errReported) {
			a.console.Error(f.Message)
		}
	}
	var printErr error
	switch {
	case a.wantsJSON():
		printErr = a.document.send(f)
	case a.format == formatPrometheus && f != nil:
		printErr = printFailedStatus(a.out, a.label, f.Code)
	}
	if printErr != nil {
		a.console.Error(printErr.Error())
		return max(exitCode(err), exitFailure)
	}
	return exitCode(err)
}
