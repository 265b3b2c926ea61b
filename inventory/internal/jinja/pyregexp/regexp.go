// Package pyregexp runs Python's regular expressions on RE2.
//
// Wherever the two might disagree, it returns an error that matches errors.ErrUnsupported.
// No error quotes a pattern or a text.
package pyregexp

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync"
)

// MaxPatternBytes bounds the length of a pattern.
const MaxPatternBytes = 8 << 10

// Pattern is a regular expression with its flags.
type Pattern struct {
	Source                string
	IgnoreCase, Multiline bool
}

// Regexp is a compiled Pattern. It is safe for concurrent use.
type Regexp struct {
	analysis
	usual *program
	// Python's $ also matches before a final line break. For texts that end in one, this has (?m:$) instead.
	beforeBreak *program
}

type program struct {
	anywhere *regexp.Regexp
	// For patterns that can match nothing, these try one place only. Except for longestAtStart,
	// they first skip a character, which is there for ^ and \b to look at.
	here, longestHere, longestAtStart *regexp.Regexp
}

type unsupportedError string

func (e unsupportedError) Error() string {
	return "in a regular expression, " + string(e) + " is not supported"
}

func (unsupportedError) Unwrap() error { return errors.ErrUnsupported }

// Compile compiles a pattern.
func Compile(p Pattern) (*Regexp, error) {
	if len(p.Source) > MaxPatternBytes {
		return nil, fmt.Errorf("a regular expression is longer than the limit of %d bytes", MaxPatternBytes)
	}
	source, err := translate(p)
	if err != nil {
		return nil, err
	}
	re := &Regexp{}
	err = re.compile(source)
	if problem, ok := errors.AsType[*syntax.Error](err); ok {
		err = unsupportedError(problem.Code)
	}
	if err != nil {
		return nil, err
	}
	return re, nil
}

func (re *Regexp) compile(source string) error {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return err
	}
	if re.analysis, err = analyze(source, tree); err != nil {
		return err
	}
	if re.usual, err = newProgram(source, re.matchesEmpty); err != nil || !loosenDollars(tree) {
		return err
	}
	re.beforeBreak, err = newProgram(tree.String(), re.matchesEmpty)
	return err
}

func newProgram(source string, matchesEmpty bool) (p *program, err error) {
	p = &program{}
	if p.anywhere, err = regexp.Compile(source); err != nil || !matchesEmpty {
		return p, err
	}
	if p.here, err = regexp.Compile(`\A(?s:.)(?:` + source + `)`); err != nil {
		return nil, err
	}
	p.longestHere = regexp.MustCompile(p.here.String())
	p.longestAtStart = regexp.MustCompile(`\A(?:` + source + `)`)
	p.longestHere.Longest()
	p.longestAtStart.Longest()
	return p, nil
}

// Size is roughly the number of instructions that matching may run for each byte of text.
func (re *Regexp) Size() int { return re.size }

// Reread is at most how many bytes of a text of that length are read again after each match.
func (re *Regexp) Reread(length int) int {
	if re.readsAhead {
		return length + 1
	}
	return min(length+1, re.size)
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.usual.anywhere.NumSubexp() }

// Cache keeps the first patterns that it compiles. Its zero value is ready, and safe for concurrent use.
type Cache struct {
	mu       sync.Mutex
	compiled map[Pattern]*Regexp
}

// Compile is like the function Compile.
func (c *Cache) Compile(p Pattern) (re *Regexp, err error) {
	const capacity = 32
	c.mu.Lock()
	defer c.mu.Unlock()
	if re = c.compiled[p]; re != nil {
		return re, nil
	}
	if re, err = Compile(p); err == nil && len(c.compiled) < capacity {
		if c.compiled == nil {
			c.compiled = map[Pattern]*Regexp{}
		}
		c.compiled[p] = re
	}
	return re, err
}
