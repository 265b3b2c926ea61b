package host

import (
	"context"
	"testing"

	"github.com/etcdspray/etcdspray/internal/remote"
)

// logFiles is a host that answers every script with these names.
type logFiles struct {
	Conn
	names string
}

func (l *logFiles) Run(context.Context, remote.Command) ([]byte, error) { return []byte(l.names), nil }

func TestStartsAreCountedFromNowOn(t *testing.T) {
	conn := &logFiles{names: "pod/0.log\npod/1.log"}
	starts, err := Pod{Host: &Host{Conn: conn}}.CountStarts(t.Context())
	check(t, err)
	for want, names := range []string{"pod/1.log", "pod/1.log\npod/2.log", "pod/2.log\npod/3.log", "pod/3.log\npod/4.log"} {
		conn.names = names
		got, err := starts(t.Context())
		check(t, err)
		expect(t, got, want)
	}
}
