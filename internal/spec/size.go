package spec

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// SizePattern matches a size such as 512M or 1.5Gi.
const SizePattern = `^([0-9]{1,15}(?:\.[0-9]+)?)(?:([kKmMgGtT])i?)?[bB]?$`

var sizeRegexp = regexp.MustCompile(SizePattern)

// ParseSize reads a size such as 512M as bytes. It counts in powers of 1024, as docker does.
func ParseSize(text string) (bytes int64, ok bool) {
	match := sizeRegexp.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	size, _ := strconv.ParseFloat(match[1], 64)
	if unit := strings.ToLower(match[2]); unit != "" {
		exponent := 1 + strings.Index("kmgt", unit)
		size *= math.Pow(1024, float64(exponent))
	}
	if size >= math.MaxInt64 {
		return 0, false
	}
	return int64(size), true
}

// Size is ParseSize, with 0 for a text that is not a size.
func Size(text string) int64 {
	bytes, _ := ParseSize(text)
	return bytes
}
