package wal

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

func number(field protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
}

func blob(field protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), value)
}

func record(kind uint64, fields ...[]byte) []byte {
	body := slices.Concat(number(1, kind), blob(3, slices.Concat(fields...)))
	padding := uint64(-len(body) & 7)
	frame := binary.LittleEndian.AppendUint64(nil, uint64(len(body))|(0x80|padding)<<56)
	return slices.Concat(frame, body, make([]byte, padding))
}

func TestParse(t *testing.T) {
	const first, later = "0000000000000000-0000000000000000.wal", "0000000000000001-0000000000000010.wal"
	metadata := record(metadataRecord, number(2, 7))
	write := record(entryRecord, number(2, 2), number(3, 5), blob(4, []byte("put")))
	newLeader := record(entryRecord, number(2, 3), number(3, 6))
	for name, c := range map[string]struct {
		file    string
		records [][]byte
		want    *Position
	}{
		"a new leader writes nothing": {first, [][]byte{metadata, write, newLeader}, &Position{7, Entry{3, 6}, Entry{2, 5}}},
		"a torn record ends the log":  {first, [][]byte{metadata, write, newLeader[:10]}, &Position{7, Entry{2, 5}, Entry{2, 5}}},
		"so do zeros": {
			first, [][]byte{metadata, write, make([]byte, 8), newLeader}, &Position{7, Entry{2, 5}, Entry{2, 5}},
		},
		"a later file has no entry": {
			later, [][]byte{metadata, record(stateRecord, number(1, 4))}, &Position{7, Entry{4, 15}, Entry{4, 15}},
		},
		"the leader sent a snapshot": {
			first, [][]byte{metadata, write, record(snapshotRecord, number(1, 90), number(2, 4))}, &Position{7, Entry{4, 90}, Entry{4, 90}},
		},
		"no metadata":  {first, [][]byte{write}, nil},
		"another name": {"0.tmp", [][]byte{metadata, write}, nil},
	} {
		got := Parse(c.file, bytes.NewReader(slices.Concat(c.records...)))
		if (got == nil) != (c.want == nil) || got != nil && *got != *c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
