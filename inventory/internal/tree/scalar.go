package tree

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// The forms of plain scalars in YAML 1.1, as far as PyYAML knows them.
var (
	yamlInt       = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[[:xdigit:]_]+|0[0-7_]*|[1-9][\d_]*(:[0-5]?\d)*)$`)
	yamlFloat     = regexp.MustCompile(`^(([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
	yamlDate      = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	yamlTimestamp = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d:\d\d)(?:\.(\d*))?` +
		`(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?$`)
)

// maxNumberLength keeps the conversion of digits, which is quadratic, quick.
const maxNumberLength = 4300

// plainScalar gives an unquoted scalar its type.
func plainScalar(s string) *Node {
	if data, ok := keyword(s); ok {
		return &Node{Text: s, Data: data}
	}
	if !strings.ContainsRune("+-.0123456789", rune(s[0])) || len(s) > maxNumberLength {
		return newString(s)
	}
	digits := strings.ReplaceAll(s, "_", "")
	var n *Node
	switch {
	case yamlInt.MatchString(s):
		n = parseInt(digits)
	case yamlFloat.MatchString(s):
		n = parseFloat(digits)
	case yamlDate.MatchString(s):
		n = &Node{Kind: Timestamp, Data: s}
	default:
		n = parseTimestamp(s)
	}
	if n == nil {
		return newString(s)
	}
	n.Text = s
	return n
}

func keyword(s string) (any, bool) {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return nil, true
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, true
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, true
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1), true
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1), true
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), true
	}
	return nil, false
}

// parseInt reads a signed integer with any base prefix, or in base 60 (1:30).
func parseInt(s string) *Node {
	places := strings.Split(s, ":")
	value, ok := new(big.Int).SetString(places[0], 0)
	if !ok {
		return nil
	}
	for _, place := range places[1:] {
		digit, _ := strconv.ParseInt(place, 10, 64)
		value.Mul(value, big.NewInt(60))
		value.Add(value, big.NewInt(digit*int64(value.Sign())))
	}
	if value.IsInt64() {
		return &Node{Text: s, Data: value.Int64()}
	}
	return &Node{Kind: BigInt, Text: s, Data: value.String()}
}

// parseFloat reads a well-formed float, also in base 60. Overflow is infinity.
func parseFloat(s string) *Node {
	var value float64
	for place := range strings.SplitSeq(strings.TrimLeft(s, "+-"), ":") {
		digit, _ := strconv.ParseFloat(place, 64)
		value = value*60 + digit
	}
	if s[0] == '-' {
		value = -value
	}
	return &Node{Text: s, Data: value}
}

func parseTimestamp(s string) *Node {
	m := yamlTimestamp.FindStringSubmatch(s)
	if m == nil {
		return nil
	}
	printed := fmt.Sprintf("%s-%02s-%02s %02s:%s", m[1], m[2], m[3], m[4], m[5])
	if micros := (m[6] + "000000")[:6]; micros != "000000" {
		printed += "." + micros
	}
	if m[7] != "" {
		printed += fmt.Sprintf("%s%02s:%02s", cmp.Or(m[8], "+"), m[9], m[10])
	}
	return &Node{Kind: Timestamp, Data: printed}
}
