package host

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/internal/remote"
)

// Query is what to find out about a host. However much it asks, it takes one round trip.
type Query struct {
	// Files are read, and so are the files directly in Dirs.
	Files, Dirs []string
	// Scripted files are read only if they are scripts, and not binaries.
	Scripted []string
	// Exist holds paths of which only the presence matters.
	Exist []string
	// Scripts are run, and their output kept by name. They may fail.
	Scripts map[string]string
}

// Snapshot holds the answers to queries.
type Snapshot struct {
	Files   map[string][]byte
	Present map[string]bool
	Outputs map[string]string
}

// Exists reports whether a path that was asked about is there.
func (s Snapshot) Exists(path string) bool { return s.Present[path] || s.Files[path] != nil }

// Look adds the answers to queries to the host's snapshot.
func (h *Host) Look(ctx context.Context, queries ...Query) error {
	found, err := h.Query(ctx, queries...)
	if h.Files == nil {
		h.Snapshot = found
		return err
	}
	maps.Copy(h.Files, found.Files)
	maps.Copy(h.Present, found.Present)
	maps.Copy(h.Outputs, found.Outputs)
	return err
}

// Query answers queries, and leaves the host's snapshot as it is.
func (h *Host) Query(ctx context.Context, queries ...Query) (Snapshot, error) {
	boundary := rand.Text()
	out, err := h.Conn.Run(ctx, remote.Command{Script: h.withPath(script(boundary, queries))})
	found := Snapshot{map[string][]byte{}, map[string]bool{}, map[string]string{}}
	for _, record := range bytes.Split(out, []byte(boundary))[1:] {
		head, body, _ := bytes.Cut(record, []byte("\n"))
		switch kind, name, _ := strings.Cut(string(head), " "); kind {
		case "file":
			found.Files[name] = append([]byte{}, body...)
		case "path":
			found.Present[name] = true
		case "output":
			found.Outputs[name] = strings.TrimSpace(string(body))
		}
	}
	return found, err
}

func script(boundary string, queries []Query) string {
	var s strings.Builder
	fmt.Fprintf(&s, "mark() { printf '%s%%s %%s\\n' \"$1\" \"$2\"; }\n", boundary)
	s.WriteString(`show() { for f; do if [ -f "$f" ]; then mark file "$f"; cat "$f" || exit; fi; done; }` + "\n")
	s.WriteString(`has() { for f; do if [ -e "$f" ]; then mark path "$f"; fi; done; }` + "\n")
	for _, q := range queries {
		s.WriteString("show " + Words(q.Files...))
		for _, dir := range q.Dirs {
			s.WriteString(Sh("%s/* ", dir))
		}
		s.WriteString("\nhas " + Words(slices.Concat(q.Exist, q.Dirs)...) + "\n")
		for _, file := range q.Scripted {
			s.WriteString(Sh(`[ ! -f %[1]s ] || [ "$(head -c 2 %[1]s)" != '#!' ] || show %[1]s`+"\n", file))
		}
		for name, body := range q.Scripts {
			s.WriteString(Sh("mark output %s\n", name) + "(\n" + body + "\n) 2>/dev/null </dev/null\n")
		}
	}
	return s.String() + "exit 0\n"
}
