package rules_test

import (
	"testing"

	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
	"github.com/etcdspray/etcdspray/internal/spec/resolve"
	"github.com/etcdspray/etcdspray/internal/spec/rules"
)

func load(t testing.TB, archive string) *resolve.Source {
	t.Helper()
	return resolve.New(spectest.Inventory(t, archive))
}

func validate(s *resolve.Source, own ...*rules.Rule) rules.Findings {
	_, found := s.Validate(resolve.Checks{Rules: own, Workers: s.Roles().Workers})
	return found
}
