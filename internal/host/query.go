package host

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/remote"
	"github.com/etcdspray/etcdspray/internal/script"
)

// Query is what to find out about a host. However much it asks, it takes one round trip.
type Query struct {
	// Files are read, and so are the files directly in Dirs. A directory DIR/* stands for each one in DIR.
	Files, Dirs []string
	// CertFiles and CertDirs are read likewise, but of a private key only the public half leaves the host.
	CertFiles, CertDirs []string
	// Scripted files are read only if they are scripts, and not binaries.
	Scripted []string
	// Exist holds paths of which only the presence and the mode matter.
	Exist []string
	// Scripts are run, and their output kept by name. One fails where the host lacks what it asks about.
	Scripts Scripts
	// Probes are like Scripts, but one that fails is an error: no answer would be taken for the answer "none".
	Probes Scripts
	// Timeout is for a query that takes longer than most.
	Timeout time.Duration
}

// Scripts are scripts by name.
type Scripts = map[string]script.Script

// queryTimeout ends a query that hangs, as on a dead network file system.
const queryTimeout = 2 * time.Minute

// Query answers queries, and leaves the host's snapshot as it is.
func (h *Host) Query(ctx context.Context, queries ...Query) (Snapshot, error) {
	timeout := queryTimeout
	for _, q := range queries {
		timeout = max(timeout, q.Timeout)
	}
	tooSlow := fmt.Errorf("looking at the host took over %s; check for a mount that hangs", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, tooSlow)
	defer cancel()
	found, err := h.Conn.Query(ctx, h.Paths.Bin, queries...)
	if _, failed := errors.AsType[probeError](err); failed {
		err = fmt.Errorf("%s: %w", h.Name, err)
	}
	return found, err
}

type probeError struct{ name, said string }

func (e probeError) Error() string {
	return fmt.Sprintf("cannot find out its %s: %s", e.name, cmp.Or(e.said, "the command failed and said nothing"))
}

// Query puts all queries into one script.
func (c SSH) Query(ctx context.Context, bin string, queries ...Query) (Snapshot, error) {
	boundary := rand.Text()
	out, err := c.Run(ctx, remote.Command{Script: script.Join(script.Environment(bin), combine(boundary, queries)).String()})
	found := NewSnapshot()
	for _, record := range bytes.Split(out, []byte(boundary))[1:] {
		head, body, _ := bytes.Cut(record, []byte("\n"))
		text := strings.TrimSpace(string(body))
		switch kind, name, _ := strings.Cut(string(head), " "); kind {
		case "file":
			found.Files[name] = append([]byte{}, body...)
		case "key":
			found.PublicKeys[name] = text
		case "path":
			found.Present[name] = true
		case "modes":
			found.readModes(text)
		case "output":
			found.Outputs[name] = text
		case "failed":
			err = cmp.Or(err, error(probeError{name, text}))
		}
	}
	return found, err
}

func (s Snapshot) readModes(text string) {
	nameOr := func(name, number string) string {
		if name == "UNKNOWN" {
			return number
		}
		return name
	}
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.SplitN(line, ":", 6); len(fields) == 6 {
			perm, _ := strconv.ParseUint(fields[0], 8, 32)
			s.Modes[fields[5]] = Mode{fs.FileMode(perm).Perm(), nameOr(fields[1], fields[2]), nameOr(fields[3], fields[4])}
		}
	}
}

func combine(boundary string, queries []Query) script.Script {
	all := script.Query{Boundary: boundary, Outputs: Scripts{}, Probes: Scripts{}}
	for _, q := range queries {
		all.Certificates = slices.Concat(all.Certificates, q.CertFiles, filesIn(q.CertDirs))
		all.Files = slices.Concat(all.Files, q.Files, filesIn(q.Dirs))
		all.Scripts = append(all.Scripts, q.Scripted...)
		all.Exist = slices.Concat(all.Exist, q.Exist, q.Dirs, q.CertDirs)
		maps.Copy(all.Outputs, q.Scripts)
		maps.Copy(all.Probes, q.Probes)
	}
	return all.Script()
}

func filesIn(dirs []string) []string {
	patterns := make([]string, len(dirs))
	for i, dir := range dirs {
		patterns[i] = dir + "/*"
	}
	return patterns
}
