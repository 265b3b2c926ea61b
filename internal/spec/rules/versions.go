package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/etcdspray/etcdspray/internal/spec"
)

// inRange tests a version against bounds that must all hold. No bounds means any version.
func inRange(v spec.Version, bounds string) (bool, error) {
	holds := bounds == "" || !v.IsZero()
	for bound := range strings.FieldsSeq(bounds) {
		text := strings.TrimLeft(bound, "<=>")
		limit, err := spec.ParseVersion(text)
		order := v.Compare(limit)
		operator := strings.TrimSuffix(bound, text)
		results := map[string]bool{
			"<": order < 0, "<=": order <= 0, "=": order == 0, ">=": order >= 0, ">": order > 0,
		}
		ok, known := results[operator]
		if err != nil || !known {
			return false, fmt.Errorf("%q is not a version constraint; write one such as >=3.5.0", bound)
		}
		holds = holds && ok
	}
	return holds, nil
}

// upgradePath lists the versions to apply in turn, one minor at a time.
func upgradePath(from, to spec.Version) []spec.Version {
	var path []spec.Version
	step := cmp.Compare(to.Minor, from.Minor)
	patched := spec.RecommendedEtcd(from.Minor)
	if step > 0 && from.Minor > spec.OldestEtcdMinor && from.Compare(patched) < 0 {
		path = append(path, patched)
	}
	for minor := from.Minor + step; minor != to.Minor; minor += step {
		if next := spec.RecommendedEtcd(minor); !next.IsZero() {
			path = append(path, next)
		}
	}
	return append(path, to)
}
