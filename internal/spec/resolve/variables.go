package resolve

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// variable is one row of the table that defaults, validation, the reference and the schema come from.
type variable struct {
	name string
	kind kind
	// value is the default: plain data, whose strings may be templates. Nil means unset.
	value any
	// derived describes a default that derive computes.
	derived string
	// optional lets the variable be empty although it has a default.
	optional bool
	doc      string
	// flag is the etcd flag that the variable sets.
	flag string
	// sets lists the flags and fields of Kubernetes that the variable sets, while the variable that when names, if any, is true.
	sets []target
	when string
	// only lists the types in which the variable has an effect; nil means all.
	only []spec.Type
	// ignored says why setting the variable has no effect. Templates may still refer to it.
	ignored string
	// instead says what to do in place of setting an ignored variable, if there is something.
	instead string
}

type section struct {
	title     string
	variables []variable
}

var table = sync.OnceValue(func() []section {
	return []section{
		{"Deployment", deploymentVariables()},
		{"Addresses and names", addressVariables()},
		{"etcd settings", settingVariables()},
		{"Certificates", certificateVariables()},
		{"Backups", backupVariables()},
		{"Downloads and images", downloadVariables()},
		{"Control plane", controlPlaneVariables()},
		{"Control plane components", componentVariables()},
		{"Security", securityVariables()},
		{"Local load balancer", loadBalancerVariables()},
		{"Pod network", networkVariables()},
		{"DNS", dnsVariables()},
		{"kube-proxy", kubeProxyVariables()},
		{"Operating system", systemVariables()},
		{"Kubelet and container runtime", append(nodeVariables(), registryVariables()...)},
		{"Nodes", clusterNodeVariables()},
		{"Upgrades and renewals", rolloutVariables()},
		{"Without effect", ignoredVariables()},
	}
})

var variables = sync.OnceValue(func() map[string]variable {
	byName := map[string]variable{}
	for _, s := range table() {
		for _, v := range s.variables {
			byName[v.name] = v
		}
	}
	return byName
})

func (v variable) appliesTo(t spec.Type) bool { return v.only == nil || slices.Contains(v.only, t) }

func (v variable) mayBeEmpty() bool { return v.optional || v.value == nil && v.derived == "" }

// isPlain tells that the default takes no template to compute.
func (v variable) isPlain() bool {
	switch value := v.value.(type) {
	case string:
		return !strings.Contains(value, "{")
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return strings.Contains(fmt.Sprint(item), "{") })
	}
	return true
}

var versionUse = regexp.MustCompile(`\{\{ (\w+_version) \}\}`)

// defaults is the lowest layer of variables. Versions lose their leading v
// wherever a default uses them, so that inventories of every age give the same URLs.
func defaults() map[string]any {
	values := map[string]any{}
	for name, v := range variables() {
		if template, ok := v.value.(string); ok {
			values[name] = versionUse.ReplaceAllString(template, "{{ ($1 | string).lstrip('v') }}")
		} else if v.value != nil {
			values[name] = v.value
		}
	}
	return values
}

func list(items ...any) []any { return append([]any{}, items...) }
