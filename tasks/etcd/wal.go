package etcd

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/base64"
	encoding "encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/tasks"
)

// raftIndex is an entry's place in the log.
type raftIndex struct{ term, index uint64 }

// compare is Raft's own test of which log is more up to date.
func (a raftIndex) compare(b raftIndex) int {
	return cmp.Or(cmp.Compare(a.term, b.term), cmp.Compare(a.index, b.index))
}

// walPosition is how far a member's write-ahead log reaches. Unlike its status, that can be told of a stopped member.
type walPosition struct {
	clusterID uint64
	// lastWrite passes over the empty entry with which each leader begins.
	last, lastWrite raftIndex
}

// hasHadLeader is false while the log holds only the first member list, which is of term 1.
func (w *walPosition) hasHadLeader() bool { return w.last.term > 1 }

// ReadLogs finds out how far each member's log reaches in a cluster without quorum, for PlanRecovery.
func (s *State) ReadLogs(ctx context.Context) error {
	errs := make([]error, len(s.hosts))
	tasks.Each(0, s.hosts, func(i int, h *host.Host) {
		for _, site := range s.sitesOn(h) {
			if site.hasData && !s.cluster(site.service).hasQuorum() {
				errs[i] = errors.Join(errs[i], site.readWAL(ctx))
			}
		}
	})
	return errors.Join(errs...)
}

// readWAL fetches the newest file of the log, which is 64 MB at most, and mostly zeros. It leaves wal nil for one that is damaged.
func (s *site) readWAL(ctx context.Context) error {
	name := "newest log in " + s.dataDir
	script := host.Sh(`for file in %s/*.wal; do :; done
[ -e "$file" ] || exit 0
command -v gzip base64 >/dev/null && echo "$file" && gzip -1 <"$file" | base64`, walDir(s.dataDir))
	found, err := s.host.Query(ctx, host.Query{Probes: map[string]string{name: script}, Timeout: time.Hour})
	if err != nil {
		return err
	}
	file, encoded, _ := strings.Cut(found.Outputs[name], "\n")
	if content, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))); err == nil {
		s.wal = parseWAL(path.Base(file), bufio.NewReader(content))
	}
	return nil
}

// The types of a record in the log.
const (
	walMetadata = 1
	walEntry    = 2
	walState    = 3
	walSnapshot = 5
)

// parseWAL reads up to the first record that is not whole, as etcd does after a crash. It gives nil if the file is no log.
func parseWAL(name string, r io.Reader) *walPosition {
	var w walPosition
	var sequence, firstIndex uint64
	if _, err := fmt.Sscanf(name, "%x-%x.wal", &sequence, &firstIndex); err != nil {
		return nil
	}
	for record, ok := readRecord(r); ok; record, ok = readRecord(r) {
		fields := parseMessage(record.bytes[3])
		switch record.numbers[1] {
		case walMetadata:
			w.clusterID = fields.numbers[2]
		case walEntry:
			if w.last = (raftIndex{fields.numbers[2], fields.numbers[3]}); len(fields.bytes[4]) > 0 {
				w.lastWrite = w.last
			}
		case walState:
			// A later file begins with the term in which the one before it ended.
			if w.last == (raftIndex{}) && firstIndex > 0 {
				w.last = raftIndex{fields.numbers[1], firstIndex - 1}
				w.lastWrite = w.last
			}
		case walSnapshot:
			if at := (raftIndex{fields.numbers[2], fields.numbers[1]}); at.index > w.last.index {
				w.last, w.lastWrite = at, at
			}
		}
	}
	if w.clusterID == 0 {
		return nil
	}
	return &w
}

// readRecord reads a frame: its length, with the size of its padding in the top byte, and then a message.
func readRecord(r io.Reader) (message, bool) {
	const largest = 128 << 20
	var frame uint64
	err := encoding.Read(r, encoding.LittleEndian, &frame)
	size, padding := frame&(1<<56-1), frame>>56&7
	if err != nil || size == 0 || size > largest {
		return message{}, false
	}
	data := make([]byte, size+padding)
	if _, err := io.ReadFull(r, data); err != nil {
		return message{}, false
	}
	return parseMessage(data[:size]), true
}

// message is a protocol buffer, by field number. etcd's own types for these come only with its whole server.
type message struct {
	numbers map[protowire.Number]uint64
	bytes   map[protowire.Number][]byte
}

func parseMessage(data []byte) message {
	m := message{map[protowire.Number]uint64{}, map[protowire.Number][]byte{}}
	for {
		field, kind, size := protowire.ConsumeField(data)
		if size < 0 {
			return m
		}
		switch value := data[protowire.SizeTag(field):size]; kind {
		case protowire.VarintType:
			m.numbers[field], _ = protowire.ConsumeVarint(value)
		case protowire.BytesType:
			m.bytes[field], _ = protowire.ConsumeBytes(value)
		}
		data = data[size:]
	}
}
