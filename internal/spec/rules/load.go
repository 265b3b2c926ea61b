package rules

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/inventory"
)

//go:embed rules.yaml
var builtInRuleText []byte

var builtInRules = sync.OnceValues(func() ([]*Rule, error) { return parseRules("rules.yaml", builtInRuleText) })

const maxRuleFileSize = 1 << 20

// Load reads and compiles a team's own rules.
func Load(path string) ([]*Rule, error) {
	text, err := readRuleFile(path)
	if err != nil {
		return nil, &inventory.Error{Pos: inventory.Position{File: path}, Err: err}
	}
	rules, err := parseRules(path, text)
	for _, rule := range rules {
		_, conditionErr := rule.condition()
		_, messageErr := rule.message()
		if err := cmp.Or(conditionErr, messageErr); err != nil {
			return nil, rule.wrapError(err)
		}
	}
	return rules, err
}

func readRuleFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxRuleFileSize+1))
	if len(text) > maxRuleFileSize {
		return nil, errors.New("the file is larger than 1 MiB; split the rules into several files")
	}
	return text, errors.Unwrap(err)
}

func parseRules(path string, text []byte) ([]*Rule, error) {
	var file struct {
		Rules []*Rule `yaml:"rules"`
	}
	var nodes struct {
		Rules []yaml.Node `yaml:"rules"`
	}
	strict := yaml.NewDecoder(bytes.NewReader(text))
	strict.KnownFields(true)
	if err := cmp.Or(yaml.Unmarshal(text, &nodes), strict.Decode(&file)); err != nil {
		return nil, yamlError(path, err)
	}
	if err := expectEnd(strict); err != nil {
		return nil, yamlError(path, err)
	}
	lines := map[string]int{}
	for i, rule := range file.Rules {
		rule = cmp.Or(rule, &Rule{})
		rule.pos = inventory.Position{File: path, Line: nodes.Rules[i].Line}
		if err := rule.prepare(); err != nil {
			return nil, rule.wrapError(err)
		}
		if line, taken := lines[rule.ID]; taken {
			return nil, rule.wrapError(fmt.Errorf("the rule on line %d has the same id; give each rule its own", line))
		}
		lines[rule.ID] = rule.pos.Line
	}
	return file.Rules, nil
}

// expectEnd refuses a second YAML document, whose rules would otherwise be ignored.
func expectEnd(decoder *yaml.Decoder) error {
	var next yaml.Node
	err := decoder.Decode(&next)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	case next.Content[0].Tag != "!!null":
		return fmt.Errorf("line %d: a second YAML document begins here; put all rules in one", next.Line)
	}
	return nil
}

var yamlLine = regexp.MustCompile(`line (\d+): (.*?)( in type .*)?(\n|$)`)

func yamlError(path string, err error) error {
	pos := inventory.Position{File: path}
	cause := err.Error()
	switch {
	case errors.Is(err, io.EOF):
		cause = "the file is empty"
	case strings.HasPrefix(cause, "yaml: found character"): // The parser gives no number for the first line.
		pos.Line = 1
	}
	if match := yamlLine.FindStringSubmatch(cause); match != nil {
		pos.Line, _ = strconv.Atoi(match[1])
		cause = match[2]
	}
	return &inventory.Error{Pos: pos, Err: fmt.Errorf("this is not a list of rules under the key rules: %s", cause)}
}
