package jinja

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	floatSyntax  = regexp.MustCompile(`^(?i)[-+]?((\d+(_\d+)*\.?|(\d+(_\d+)*)?\.\d+(_\d+)*)(e[-+]?\d+(_\d+)*)?|inf|infinity|nan)$`)
	digitsSyntax = regexp.MustCompile(`^[[:alnum:]]+(_[[:alnum:]]+)*$`)
	sizeSyntax   = regexp.MustCompile(`^(\d*\.?\d+)(?:\s*([A-Za-z]+))?\s*$`)
	unitPrefixes = [...]string{"", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"}
)

const unitLetters = "BKMGTPEZY"

func numberFilters() table {
	return table{
		"int":            define("default? base?", toInt),
		"float":          define("default?", toFloat),
		"abs":            define("", absolute),
		"round":          define("precision? method?", round),
		"human_to_bytes": define("default_unit? isbits?", humanToBytes).with(needsWhole),
		"human_readable": define("isbits? unit?", humanReadable),
		"pow": define("y", func(c *call) any {
			return floatPower(c.number(c.value, "the value"), c.number(c.arg("y"), "the exponent"))
		}),
	}
}

func (c *call) number(v any, role string) float64 {
	f, ok := asFloat(v)
	if !ok {
		panic(c.wrongType(v, role))
	}
	return f
}

// asciiDigits returns s, unless it has digits that Python would read and we do not.
func asciiDigits(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf && unicode.IsDigit(r) }) {
		panic(unsupported("a digit beyond ASCII"))
	}
	return s
}

// parseInt is Python's int(s, base).
func parseInt(s string, base int) (int64, bool) {
	sign, digits := cutSign(strings.ToLower(strings.TrimSpace(asciiDigits(s))))
	if prefix := map[int]string{2: "0b", 8: "0o", 16: "0x"}[base]; prefix != "" && strings.HasPrefix(digits, prefix) {
		digits = strings.TrimPrefix(digits[len(prefix):], "_")
	}
	isDigit := func(r rune) bool {
		return r == '_' || strings.ContainsRune("0123456789abcdefghijklmnopqrstuvwxyz"[:base], r)
	}
	if !digitsSyntax.MatchString(digits) || strings.TrimLeftFunc(digits, isDigit) != "" {
		return 0, false
	}
	n, err := strconv.ParseInt(sign+strings.ReplaceAll(digits, "_", ""), base, 64)
	if err != nil {
		panic(overflow())
	}
	return n, true
}

// parseFloat is Python's float(v).
func parseFloat(v any) (float64, bool) {
	s, ok := v.(string)
	if !ok {
		return asFloat(v)
	}
	if s = strings.TrimSpace(asciiDigits(s)); !floatSyntax.MatchString(s) {
		return 0, false
	}
	f, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	if errors.Is(err, strconv.ErrSyntax) { // a sign before nan
		return math.NaN(), true
	}
	return f, true
}

func truncate(f float64) int64 {
	if !(f >= -(1<<63) && f < 1<<63) {
		panic(overflow())
	}
	return int64(f)
}

func toInt(c *call) any {
	if n, ok := asInt(c.value); ok {
		return n
	}
	if s, ok := c.value.(string); ok {
		base := c.intOr("base", 10)
		if base < 2 || base > 36 {
			panic(c.unsupported("a base outside 2 to 36"))
		}
		if n, ok := parseInt(s, base); ok {
			return n
		}
	}
	if f, ok := parseFloat(c.value); ok && !math.IsNaN(f) {
		return truncate(f)
	}
	return c.argOr("default", int64(0))
}

func toFloat(c *call) any {
	if f, ok := parseFloat(c.value); ok {
		return f
	}
	return c.argOr("default", 0.0)
}

func absolute(c *call) any {
	if n, ok := asInt(c.value); ok {
		return max(n, multiply(-1, n))
	}
	return math.Abs(c.number(c.value, "the value"))
}

func round(c *call) any {
	const maxPrecision = 15
	f, precision := c.number(c.value, "the value"), c.intOr("precision", 0)
	if precision < 0 || precision > maxPrecision {
		panic(c.unsupported("a precision outside 0 to %d", maxPrecision))
	}
	n, isInt := asInt(c.value)
	direction := math.Ceil
	switch c.strOr("method", "common") {
	case "common":
		if isInt {
			return n
		}
		return must(strconv.ParseFloat(strconv.FormatFloat(f, 'f', precision, 64), 64))
	case "floor":
		direction = math.Floor
	case "ceil":
	default:
		panic(c.failed("the method must be common, ceil or floor"))
	}
	if isInt {
		return f
	}
	scale := math.Pow10(precision)
	rounded, _ := big.NewRat(truncate(direction(f*scale)), int64(scale)).Float64()
	return rounded
}

func (c *call) baseUnit() (symbol, word string) {
	if c.flag("isbits") {
		return "b", "bit"
	}
	return "B", "byte"
}

func humanToBytes(c *call) any {
	m := sizeSyntax.FindStringSubmatch(c.text(c.value))
	if m == nil {
		panic(c.failed("the value is not a size such as 2GB"))
	}
	size, _ := parseFloat(m[1])
	unit := m[2]
	if unit == "" && c.arg("default_unit") != nil {
		unit = c.str("default_unit")
	} else if unit == "" {
		unit = "B"
	}
	letter := strings.ToUpper(unit[:min(1, len(unit))])
	power := strings.Index(unitLetters, letter)
	symbol, word := c.baseUnit()
	if power < 0 || len(unit) != 1 && (power == 0 || unit != letter+symbol) && strings.ToLower(unit) != unitPrefixes[power]+word {
		panic(c.failed("the unit is not one such as G, G%s or giga%s", symbol, word))
	}
	return truncate(math.RoundToEven(math.Ldexp(size, 10*power)))
}

func humanReadable(c *call) any {
	size, power := c.number(c.value, "the value"), len(unitLetters)-1
	wanted := func() bool {
		if c.arg("unit") == nil {
			return size >= math.Ldexp(1, 10*power)
		}
		return strings.EqualFold(c.str("unit"), unitLetters[power:power+1])
	}
	for power > 0 && !wanted() {
		power--
	}
	symbol, word := c.baseUnit()
	unit := unitLetters[power:power+1] + symbol
	if power == 0 {
		unit = symbol + word[1:] + "s"
	}
	return fixedFloat(math.Ldexp(size, -10*power), 'f', 2) + " " + unit
}
