package kubespray

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A Feature is a set of variables that belong together.
type Feature struct {
	Name  string
	Reach Reach
	// names are its variables. One that ends in * is a prefix; the longest match of all features wins.
	names string
	// when lists the conditions of which one must hold: "name" for true, "name!" for false, "name=value" or "name!=value".
	when string
	// also is a boolean that must be true as well.
	also string
}

// Reach tells on which hosts a feature does something.
type Reach int

// The reaches. Each includes those before it.
const (
	Nodes    Reach = iota // the hosts of Kubernetes
	Kubelets              // also etcd hosts that run a kubelet
	AllHosts              // also the other etcd hosts
)

// RouteReflectors is the group whose hosts are among the Nodes, beside control planes and workers.
const RouteReflectors = "calico_rr"

// A Condition is a value of a variable that switches a feature on.
type Condition struct {
	Variable string
	// value is empty if the variable is a boolean.
	value   string
	negated bool
}

// Holds reports whether this value of the variable switches the feature on.
func (c Condition) Holds(value any) bool {
	if c.value == "" {
		return isOn(value) != c.negated
	}
	return (fmt.Sprint(value) == c.value) != c.negated
}

var conditions = sync.OnceValue(func() map[*Feature][]Condition {
	all := map[*Feature][]Condition{}
	for i := range features {
		f := &features[i]
		for text := range strings.FieldsSeq(f.when) {
			name, value, _ := strings.Cut(text, "=")
			name, negated := strings.CutSuffix(name, "!")
			all[f] = append(all[f], Condition{name, value, negated})
		}
	}
	return all
})

// IsOn reports whether the feature is switched on, given a way to test a condition.
func (f *Feature) IsOn(holds func(Condition) bool) bool {
	if f.when != "" && !slices.ContainsFunc(conditions()[f], holds) {
		return false
	}
	return f.also == "" || holds(Condition{Variable: f.also})
}

func (f *Feature) conditionOn(name string) (Condition, bool) {
	i := slices.IndexFunc(conditions()[f], func(c Condition) bool { return c.Variable == name })
	if i < 0 {
		return Condition{}, false
	}
	return conditions()[f][i], true
}

func featureOf(name string) *Feature {
	best, longest := &other, 0
	for i := range features {
		if n := match(features[i].names, name); n > longest {
			best, longest = &features[i], n
		}
	}
	return best
}

// match gives the length of the longest pattern that fits a name, or 0. A whole name beats any prefix.
func match(patterns, name string) (longest int) {
	for pattern := range strings.FieldsSeq(patterns) {
		if pattern == name {
			return len(name) + 1
		}
		if prefix, ok := strings.CutSuffix(pattern, "*"); ok && strings.HasPrefix(name, prefix) {
			longest = max(longest, len(prefix))
		}
	}
	return longest
}
