package tree

import (
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/etcdspray/etcdspray/inventory/internal/input"
)

// The keys under which Ansible writes its own types into JSON.
const (
	JSONUnsafe = "__ansible_unsafe"
	JSONVault  = "__ansible_vault"
)

// ParseJSON reads one JSON value.
func ParseJSON(src string) (*Node, error) {
	if !json.Valid([]byte(src)) {
		return nil, errors.New("not valid JSON")
	}
	p := &jsonParser{src: src, decoder: json.NewDecoder(strings.NewReader(src)), line: 1, column: 1}
	p.decoder.UseNumber()
	return p.value(1)
}

type jsonParser struct {
	src     string
	decoder *json.Decoder
	nodes   int

	offset, line, column int
}

// advance moves the position to the start of the next token.
func (p *jsonParser) advance() {
	start := len(p.src) - len(strings.TrimLeft(p.src[p.decoder.InputOffset():], " \t\r\n,:"))
	passed := p.src[p.offset:start]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		p.line += strings.Count(passed, "\n")
		p.column, passed = 1, passed[last+1:]
	}
	p.column += utf8.RuneCountInString(passed)
	p.offset = start
}

func (p *jsonParser) value(depth int) (*Node, error) {
	p.advance()
	line, column := p.line, p.column
	if depth > MaxDepth {
		return nil, &input.Error{Line: line, Err: errTooDeep}
	}
	if p.nodes++; p.nodes > MaxNodes {
		return nil, &input.Error{Line: line, Err: errTooMany}
	}
	token, err := p.decoder.Token()
	if err != nil {
		return nil, err
	}
	opening, ok := token.(json.Delim)
	if !ok {
		return jsonScalar(token, p.src[p.offset:p.decoder.InputOffset()]).at(line, column), nil
	}
	var children []*Node
	for p.decoder.More() {
		child, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		children = append(children, child)
	}
	if _, err := p.decoder.Token(); err != nil {
		return nil, err
	}
	if opening == '[' {
		return newList(children).at(line, column), nil
	}
	return jsonObject(children).at(line, column), nil
}

func jsonScalar(token json.Token, written string) *Node {
	switch token := token.(type) {
	case string:
		return newString(token)
	case json.Number:
		if strings.ContainsAny(written, ".eE") || len(written) > maxNumberLength {
			return parseFloat(written)
		}
		return parseInt(written)
	}
	return &Node{Text: written, Data: token}
}

// jsonObject builds a mapping from alternating keys and values.
func jsonObject(children []*Node) *Node {
	entries := make([]Entry, len(children)/2)
	for i := range entries {
		entries[i] = Entry{Key: children[2*i].asKey(), Value: children[2*i+1]}
		switch entries[i].Key.Text {
		case JSONUnsafe:
			return newUnsafe(entries[i].Value.Text)
		case JSONVault:
			return newVault(entries[i].Value.Text)
		}
	}
	return newMap(entries)
}
