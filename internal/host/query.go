package host

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/remote"
)

// Query is what to find out about a host. However much it asks, it takes one round trip.
type Query struct {
	// Files are read, and so are the files directly in Dirs.
	Files, Dirs []string
	// CertFiles and CertDirs are read likewise, but of a private key only the public half leaves the host.
	CertFiles, CertDirs []string
	// Scripted files are read only if they are scripts, and not binaries.
	Scripted []string
	// Exist holds paths of which only the presence and the mode matter.
	Exist []string
	// Scripts are run, and their output kept by name. One fails where the host lacks what it asks about.
	Scripts map[string]string
	// Probes are like Scripts, but one that fails is an error: no answer would be taken for the answer "none".
	Probes map[string]string
	// Timeout is for a query that takes longer than most.
	Timeout time.Duration
}

// queryTimeout ends a query that hangs, as on a dead network file system.
const queryTimeout = 2 * time.Minute

// Query answers queries, and leaves the host's snapshot as it is.
func (h *Host) Query(ctx context.Context, queries ...Query) (Snapshot, error) {
	timeout := queryTimeout
	for _, q := range queries {
		timeout = max(timeout, q.Timeout)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("looking at the host took over %s; check for a mount that hangs", timeout))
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
	out, err := c.Run(ctx, remote.Command{Script: preamble(bin) + script(boundary, queries)})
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

// queryFunctions gets a key's public half from ssh-keygen, which every host with sshd has. It reads through a pipe,
// since it refuses a file that the group may read. What it takes for no key is shown like any other file.
const queryFunctions = `show() { for f; do if [ -f "$f" ]; then mark file "$f"; cat "$f" || exit; fi; done; }
has() { for f; do if [ -e "$f" ]; then mark path "$f"; fi; done; }
modes() { mark modes; stat -L -c %a:%U:%u:%G:%g:%n "$@" 2>/dev/null; }
certs() {
  keys=:$(grep -l -s 'PRIVATE KEY' "$@" </dev/null | tr '\n' :)
  for f; do
    case $keys in *":$f:"*) public=$(cat "$f" | ssh-keygen -y -P '' -f /dev/stdin 2>/dev/null) || public= ;; *) public= ;; esac
    if [ -z "$public" ]; then show "$f"; continue; fi
    mark key "$f"; echo "$public"
    mark file "$f"; sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$f"
  done
}
`

func script(boundary string, queries []Query) string {
	var s strings.Builder
	fmt.Fprintf(&s, "mark() { printf '%s%%s %%s\\n' \"$1\" \"$2\"; }\n%s", boundary, queryFunctions)
	var certs, files, scripted, exist string
	for _, q := range queries {
		certs += Words(q.CertFiles...) + filesIn(q.CertDirs)
		files += Words(q.Files...) + filesIn(q.Dirs)
		scripted += Words(q.Scripted...)
		exist += Words(slices.Concat(q.Exist, q.Dirs, q.CertDirs)...)
	}
	if certs != "" {
		s.WriteString("certs " + certs + "\n")
	}
	// A key that is asked for by name comes later, and so is read whole.
	s.WriteString("show " + files + "\nhas " + exist + "\n")
	s.WriteString("for f in " + scripted + `; do [ ! -f "$f" ] || [ "$(head -c 2 "$f")" != '#!' ] || show "$f"; done` + "\n")
	if all := certs + files + scripted + exist; all != "" {
		s.WriteString("modes " + all + "\n")
	}
	for _, q := range queries {
		for name, body := range q.Scripts {
			s.WriteString(Sh("mark output %s\n", name) + "(\n" + body + "\n) 2>/dev/null </dev/null\n")
		}
		for name, body := range q.Probes {
			s.WriteString(Sh("mark output %s\n", name) + "{ said=$( (\n" + body + "\n) 2>&1 >&3 </dev/null); } 3>&1")
			s.WriteString(Sh(` || { mark failed %s; echo "$said"; }`+"\n", name))
		}
	}
	return s.String() + "exit 0\n"
}

func filesIn(dirs []string) string { return Sh(strings.Repeat("%s/* ", len(dirs)), dirs...) }
