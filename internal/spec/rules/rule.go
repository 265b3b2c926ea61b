// Package rules checks a cluster against rules written in CEL, and holds the findings of every check.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"cel.dev/cel-go/cel"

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

func (r *Rule) wrapError(err error) error {
	return &inventory.Error{Pos: r.pos, Err: fmt.Errorf("rule %s: %w", cmp.Or(r.ID, "without an id"), err)}
}

func (r *Rule) prepare() error {
	r.Severity = cmp.Or(r.Severity, deprecations.Error)
	r.condition = sync.OnceValues(func() (cel.Program, error) { return compile(r.Rule, cel.BoolType) })
	r.message = sync.OnceValues(func() (cel.Program, error) { return compile(cmp.Or(r.MessageExpression, "''"), cel.StringType) })
	hasMessage := r.Message != "" || r.MessageExpression != ""
	if r.ID == "" || r.Rule == "" || !hasMessage {
		return errors.New("a key is missing; give it id, rule, and either message or messageExpression")
	}
	if !slices.Contains([]deprecations.Severity{deprecations.Error, deprecations.Warning, deprecations.Info}, r.Severity) {
		return errors.New("severity must be error, warning or info")
	}
	_, etcdErr := inRange(spec.Version{}, r.Etcd)
	_, kubernetesErr := inRange(spec.Version{}, r.Kubernetes)
	return cmp.Or(etcdErr, kubernetesErr)
}
