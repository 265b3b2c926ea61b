package host

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
)

var errorLine = regexp.MustCompile(
	`"level":"(warn|error|fatal|panic)"|^[EF]\d{4} |^(Error|panic|docker|containerd):| level=fatal | [EC] \| |flag provided|invalid value`)

// WithLog adds the last lines that a script prints to an error.
// Programs often print their usage after the cause, so earlier lines that tell of errors are kept too.
func (h *Host) WithLog(ctx context.Context, err error, printLog script.Script) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	log, _ := h.Ask(ctx, printLog)
	if log == "" {
		return err
	}
	return fmt.Errorf("%w; its last log lines:\n%s", err, lastLines(log))
}

func lastLines(log string) string {
	const last, errorLines, width = 5, 5, 500
	lines := strings.Split(log, "\n")
	cut := max(0, len(lines)-last)
	earlier := slices.DeleteFunc(slices.Clone(lines[:cut]), func(line string) bool { return !errorLine.MatchString(line) })
	shown := slices.Concat(earlier[max(0, len(earlier)-errorLines):], lines[cut:])
	for i, line := range shown {
		shown[i] = fmt.Sprintf("    %.*s", width, line)
	}
	return strings.Join(shown, "\n")
}
