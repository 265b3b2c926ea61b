package host

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

const envFile = "# A=comment\n; B=comment\nno assignment\nALONE\n\nexport C=1\n" +
	"LIST=a=1,b=2\n  SPACED = x y  \nCRLF=x\r\nEMPTY=\nTWICE=1\nTWICE=2\n" + `SINGLE='a "b" \\'
DOUBLE="a \"b\" \\ \$c \n"
CONTINUED=a,\
b
LINES="a
b \
c"
PARTS="a" 'b' c "d"
ESCAPED=a\ b\\\ ` + "\nOPEN=\"a\nb=c"

func TestParseEnvFile(t *testing.T) {
	expect(t, ParseEnvFile([]byte(envFile)), map[string]string{
		"LIST": "a=1,b=2", "SPACED": "x y", "CRLF": "x", "EMPTY": "", "TWICE": "2",
		"SINGLE": `a "b" \\`, "DOUBLE": `a "b" \ $c \n`, "CONTINUED": "a,b", "LINES": "a\nb c", "PARTS": `abc "d"`,
		"ESCAPED": `a b\ `, "OPEN": "a\nb=c",
	})
}

// FuzzEnvFile writes what it has read in each of the ways to quote, and wants to read the same.
func FuzzEnvFile(f *testing.F) {
	f.Add(envFile)
	inQuotes := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, content string) {
		vars := ParseEnvFile([]byte(content))
		if !utf8.ValidString(content) {
			return // systemd refuses such a file
		}
		var double, single strings.Builder
		for name, value := range vars {
			fmt.Fprintf(&double, "%s=\"%s\"\n", name, inQuotes.Replace(value))
			fmt.Fprintf(&single, "%s='%s'\n", name, strings.ReplaceAll(value, "'", `'"'"'`))
		}
		expect(t, ParseEnvFile([]byte(double.String())), vars)
		expect(t, ParseEnvFile([]byte(single.String())), vars)
	})
}

const unitFile = "\ufeff[Unit]\nAfter = a.service\t\n[Service]\nno assignment\n=1\n ; User=x\nUser=etcd\r\n" +
	"ExecStart=etcd\\\r\n# --a \\\n--b\nA=x\\\\\nB=x\\ \nC=x\\\n\nD=x\\"

func TestParseUnit(t *testing.T) {
	expect(t, ParseUnit([]byte(unitFile)), []Directive{
		{"Unit", "After", "a.service"},
		{"Service", "User", "etcd"},
		{"Service", "ExecStart", "etcd --b"},
		{"Service", "A", `x\\`},
		{"Service", "B", `x\`},
		{"Service", "C", "x"},
		{"Service", "D", "x"},
	})
	expect(t, len(ParseUnit([]byte("User=outside a section"))), 0)
}

const unitSetting = `A=1 "B=a b" C='c "d"'e  "D=\"x\"\\" E=\x41\s\101\t 'F=it\'s' ""`

func TestUnitWords(t *testing.T) {
	expect(t, UnitWords(unitSetting), []string{"A=1", "B=a b", `C=c "d"e`, `D="x"\`, "E=A A\t", "F=it's", ""})
}

func FuzzUnitWords(f *testing.F) {
	f.Add(unitSetting)
	f.Fuzz(func(t *testing.T, value string) {
		words := UnitWords(value)
		var quoted []string
		for _, word := range words {
			quoted = append(quoted, strconv.Quote(word))
		}
		expect(t, UnitWords(strings.Join(quoted, " ")), words)
	})
}
