package jinja

import (
	"strings"
	"unicode"
)

// simplyCased returns s if Go changes the case of its letters as Python does: one for one, whatever stands nearby.
func simplyCased(s string) string {
	for _, r := range s {
		simple := r < 'İ' && !strings.ContainsRune("ßªº", r) || r >= 'Ĺ' && r <= 'ž' && r != 'ŉ' || r >= 'Ѐ' && r <= 'ӿ'
		if !simple && unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase) {
			panic(unsupported("the case of letters beyond common Latin and Cyrillic ones"))
		}
	}
	return s
}

func lower(s string) string { return strings.ToLower(simplyCased(s)) }
func upper(s string) string { return strings.ToUpper(simplyCased(s)) }
func isLower(s string) bool { return s == lower(s) && s != upper(s) }
func isUpper(s string) bool { return s == upper(s) && s != lower(s) }

func capitalize(s string) string { return titleCase(s, func(rune) bool { return false }) }

func titleCase(s string, separatesWords func(rune) bool) string {
	runes, first := []rune(lower(s)), true
	for i, r := range runes {
		if first {
			runes[i] = unicode.ToUpper(r)
		}
		first = separatesWords(r)
	}
	return string(runes)
}
