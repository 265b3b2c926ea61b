package host

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etcdspray/etcdspray/internal/script"
)

// Process is a program that runs on the host's own network.
type Process struct {
	PID       string
	Args, Env []string
}

// ProcessQuery finds the processes of a program. Those in a pod with a network of its own are somebody else's.
func ProcessQuery(program string) Query {
	return Query{Probes: Scripts{"processes " + program: script.Processes(program)}}
}

// Processes reads the answer to ProcessQuery.
func (s Snapshot) Processes(program string) []Process {
	var all []Process
	split := func(text string) []string { return strings.Split(strings.TrimSuffix(text, "\x00"), "\x00") }
	for record := range strings.SplitSeq(s.Outputs["processes "+program], "\x02") {
		// A wrapper script bears the program's name too, but its shell comes first among its arguments.
		if parts := strings.SplitN(record, "\x01", 3); len(parts) == 3 && path.Base(split(parts[1])[0]) == program {
			all = append(all, Process{parts[0], split(parts[1])[1:], split(parts[2])})
		}
	}
	return all
}

// CurrentProcesses asks the host anew.
func (h *Host) CurrentProcesses(ctx context.Context, program string) ([]Process, error) {
	found, err := h.Query(ctx, ProcessQuery(program))
	return found.Processes(program), err
}

// PortQuery finds the TCP ports in use.
func PortQuery() Query {
	return Query{Probes: Scripts{"listeners": script.Listeners()}}
}

// Listens reads the answer to PortQuery.
func (s Snapshot) Listens(port int) bool {
	return slices.ContainsFunc(strings.Split(s.Outputs["listeners"], "\n"), func(line string) bool {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			return false
		}
		_, hex, _ := strings.Cut(fields[1], ":")
		n, _ := strconv.ParseInt(hex, 16, 32)
		return int(n) == port
	})
}

// Flag is the value of a flag's last use, which is the one that counts, or "".
func (p Process) Flag(name string) string {
	for i, arg := range slices.Backward(p.Args) {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			return value
		}
		if arg == "--"+name && i+1 < len(p.Args) && !strings.HasPrefix(p.Args[i+1], "-") {
			return p.Args[i+1]
		}
		if arg == "--"+name {
			return "true"
		}
	}
	return ""
}
