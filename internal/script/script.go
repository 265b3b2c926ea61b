// Package script holds every shell script that runs on a host. Each is a file that shellcheck reads, and values reach
// it only as arguments, so that a user's text stays text.
package script

import (
	"embed"
	"regexp"
	"strings"

	"github.com/etcdspray/etcdspray/internal/remote"
)

// Script is POSIX shell that is ready to run. The zero Script does nothing.
type Script struct{ text string }

func (s Script) String() string { return s.text }

// IsZero reports whether the script does nothing.
func (s Script) IsZero() bool { return s.text == "" }

// Command runs one program. Each argument is exactly one word.
func Command(program string, args ...string) Script {
	words := []string{remote.Quote(program)}
	for _, arg := range args {
		words = append(words, remote.Quote(arg))
	}
	return Script{strings.Join(words, " ") + "\n"}
}

// Join runs scripts in turn.
func Join(scripts ...Script) Script {
	var text strings.Builder
	for _, s := range scripts {
		text.WriteString(s.text)
	}
	return Script{text.String()}
}

//go:embed files/*.sh
var files embed.FS

var commentLine = regexp.MustCompile(`(?m)^ *#.*\n`)

// source runs a file in the present shell, so that its variables, functions and traps stay for what follows.
func source(name string, args ...string) Script {
	body, err := files.ReadFile("files/" + name)
	if err != nil {
		panic(err)
	}
	setArguments := Command("set", append([]string{"--"}, args...)...)
	return Join(setArguments, Script{commentLine.ReplaceAllString(string(body), "")})
}

// file runs a file in a shell of its own.
func file(name string, args ...string) Script { return subshell(source(name, args...)) }

func subshell(scripts ...Script) Script { return Script{"(\n" + Join(scripts...).text + ")\n"} }

func prepend(rest []string, first ...string) []string { return append(first, rest...) }
