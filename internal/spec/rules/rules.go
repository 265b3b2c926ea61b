// Package rules checks a cluster against rules written in CEL, and holds the findings of every check.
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
	"slices"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"go.yaml.in/yaml/v3"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/inventory"
)

// Rule is a CEL condition that must hold for every member's host.
type Rule struct {
	ID       string                `yaml:"id"`
	Severity deprecations.Severity `yaml:"severity"`
	// Variables and Group place a finding: at the first variable that is set, or else where the group is named.
	Variables []string `yaml:"variables"`
	Group     string   `yaml:"group"`
	// Etcd and Kubernetes are version ranges such as ">=3.5.0 <3.5.6".
	Etcd              string `yaml:"etcd"`
	Kubernetes        string `yaml:"kubernetes"`
	Rule              string `yaml:"rule"`
	Message           string `yaml:"message"`
	MessageExpression string `yaml:"messageExpression"`

	pos inventory.Position
	// Compiling takes about a millisecond, so built-in rules wait until they are needed.
	condition, message func() (cel.Program, error)
}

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
			return nil, rule.fault(err)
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
		return nil, errors.New("a rules file may have 1 MiB at most")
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
		return nil, yamlFault(path, err)
	}
	var next yaml.Node
	if err := strict.Decode(&next); err == nil && next.Content[0].Tag != "!!null" {
		return nil, yamlFault(path, fmt.Errorf("line %d: a second YAML document begins; join the two", next.Line))
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, yamlFault(path, err)
	}
	lines := map[string]int{}
	for i, rule := range file.Rules {
		rule = cmp.Or(rule, &Rule{})
		rule.pos = inventory.Position{File: path, Line: nodes.Rules[i].Line}
		if err := rule.prepare(); err != nil {
			return nil, rule.fault(err)
		}
		if line, taken := lines[rule.ID]; taken {
			return nil, rule.fault(fmt.Errorf("line %d has the same id", line))
		}
		lines[rule.ID] = rule.pos.Line
	}
	return file.Rules, nil
}

var yamlLine = regexp.MustCompile(`line (\d+): (.*?)( in type .*)?(\n|$)`)

func yamlFault(path string, err error) error {
	pos, cause := inventory.Position{File: path}, err.Error()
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
	return &inventory.Error{Pos: pos, Err: fmt.Errorf("not a list of rules under the key rules: %s", cause)}
}

func (r *Rule) fault(err error) error {
	return &inventory.Error{Pos: r.pos, Err: fmt.Errorf("rule %s: %w", cmp.Or(r.ID, "without an id"), err)}
}

func (r *Rule) prepare() error {
	r.Severity = cmp.Or(r.Severity, deprecations.Error)
	r.condition = sync.OnceValues(func() (cel.Program, error) { return compile(r.Rule, cel.BoolType) })
	r.message = sync.OnceValues(func() (cel.Program, error) { return compile(cmp.Or(r.MessageExpression, "''"), cel.StringType) })
	if r.ID == "" || r.Rule == "" || r.Message == "" && r.MessageExpression == "" {
		return errors.New("it needs an id, a rule, and a message or messageExpression")
	}
	if !slices.Contains([]deprecations.Severity{deprecations.Error, deprecations.Warning, deprecations.Info}, r.Severity) {
		return errors.New("severity must be error, warning or info")
	}
	_, etcdErr := inRange(spec.Version{}, r.Etcd)
	_, kubernetesErr := inRange(spec.Version{}, r.Kubernetes)
	return cmp.Or(etcdErr, kubernetesErr)
}

var (
	stringLiteral = regexp.MustCompile(`'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"`)
	liveName      = regexp.MustCompile(`(^|[^.\w])(oldSelf|asked)\b`)
	// fieldUse matches .name, a call such as .size(, ['name'] and 'name' in self; and else any string, to pass over it.
	fieldUse = regexp.MustCompile(`\.\s*([A-Za-z_]\w*)(\s*\()?|\[\s*['"](\w+)['"]\s*\]|['"](\w+)['"]\s+in\s+(\w+)\s*(?:[^.\w\s]|$)|` + stringLiteral.String())
)

// isTransition follows Kubernetes: a rule about the live cluster is checked only when there is one.
func (r *Rule) isTransition() bool {
	return liveName.MatchString(stringLiteral.ReplaceAllString(r.Rule+" "+r.MessageExpression, "''"))
}

// Fields lists the names that the rule selects, so that only those variables are evaluated.
func (r *Rule) Fields() []string {
	var names []string
	for _, match := range fieldUse.FindAllStringSubmatch(r.Rule+" "+r.MessageExpression, -1) {
		if isCall, isConsent := match[2] != "", match[5] == "asked"; !isCall && !isConsent {
			names = append(names, match[1]+match[3]+match[4])
		}
	}
	return spec.Unique(names)
}

// inRange tests a version against bounds that must all hold. No bounds means any version.
func inRange(v spec.Version, bounds string) (bool, error) {
	holds := bounds == "" || !v.IsZero()
	for bound := range strings.FieldsSeq(bounds) {
		text := strings.TrimLeft(bound, "<=>")
		limit, err := spec.ParseVersion(text)
		order := v.Compare(limit)
		ok, known := map[string]bool{
			"<": order < 0, "<=": order <= 0, "=": order == 0, ">=": order >= 0, ">": order > 0,
		}[strings.TrimSuffix(bound, text)]
		if err != nil || !known {
			return false, fmt.Errorf("%q is not a bound such as >=3.5.0", bound)
		}
		holds = holds && ok
	}
	return holds, nil
}
