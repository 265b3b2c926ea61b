// Package wal reads how far etcd's write-ahead log reaches. Unlike a member's status, that can be told of a stopped member.
package wal

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// Entry is a place in the log.
type Entry struct{ Term, Index uint64 }

// Compare is Raft's own test of which log is more up to date.
func (a Entry) Compare(b Entry) int {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Index, b.Index))
}

// Position is how far a log reaches.
type Position struct {
	ClusterID uint64
	// LastWrite passes over the empty entry with which each leader begins.
	Last, LastWrite Entry
}

// HasHadLeader is false while the log holds only the first member list, which is of term 1.
func (p *Position) HasHadLeader() bool { return p.Last.Term > 1 }

// The types of a record in the log.
const (
	metadataRecord = 1
	entryRecord    = 2
	stateRecord    = 3
	snapshotRecord = 5
)

// Parse reads one file up to the first record that is not whole, as etcd does after a crash. It gives nil if the file is no log.
func Parse(name string, r io.Reader) *Position {
	var p Position
	var sequence, firstIndex uint64
	if _, err := fmt.Sscanf(name, "%x-%x.wal", &sequence, &firstIndex); err != nil {
		return nil
	}
	for record, ok := readRecord(r); ok; record, ok = readRecord(r) {
		fields := parseMessage(record.bytes[3])
		switch record.numbers[1] {
		case metadataRecord:
			p.ClusterID = fields.numbers[2]
		case entryRecord:
			p.Last = Entry{fields.numbers[2], fields.numbers[3]}
			if len(fields.bytes[4]) > 0 {
				p.LastWrite = p.Last
			}
		case stateRecord:
			// A later file begins with the term in which the one before it ended.
			if p.Last == (Entry{}) && firstIndex > 0 {
				p.Last = Entry{fields.numbers[1], firstIndex - 1}
				p.LastWrite = p.Last
			}
		case snapshotRecord:
			if at := (Entry{fields.numbers[2], fields.numbers[1]}); at.Index > p.Last.Index {
				p.Last, p.LastWrite = at, at
			}
		}
	}
	if p.ClusterID == 0 {
		return nil
	}
	return &p
}

// readRecord reads a frame: its length, with the size of its padding in the top byte, and then a message.
func readRecord(r io.Reader) (message, bool) {
	const largest = 128 << 20
	var frame uint64
	err := binary.Read(r, binary.LittleEndian, &frame)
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
