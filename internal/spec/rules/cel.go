package rules

import (
	"fmt"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/inventory"
)

// ruleCostLimit stops a rule that would loop for long. The built-in ones cost a few hundred.
const ruleCostLimit = 1_000_000

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	subject := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.Variable("self", subject),
		cel.Variable("oldSelf", subject),
		cel.Variable("asked", cel.ListType(cel.StringType)),
		ext.Strings(),
		cel.Function("isVersion", cel.Overload("isVersion", []*cel.Type{cel.StringType}, cel.BoolType, cel.UnaryBinding(celIsVersion))),
		versionFunction("version", 1, cel.IntType, func(v []spec.Version) ref.Val { return types.Int(v[0].Number()) }),
		versionFunction("minor", 1, cel.IntType, func(v []spec.Version) ref.Val { return types.Int(v[0].Minor) }),
		versionFunction("upgradePath", 2, cel.ListType(cel.StringType), celUpgradePath),
	)
})

func celIsVersion(text ref.Val) ref.Val {
	_, err := spec.ParseVersion(fmt.Sprint(text.Value()))
	return types.Bool(err == nil)
}

func celUpgradePath(v []spec.Version) ref.Val {
	var path []string
	for _, step := range upgradePath(v[0], v[1]) {
		path = append(path, step.String())
	}
	return types.DefaultTypeAdapter.NativeToValue(path)
}

func versionFunction(name string, arity int, result *cel.Type, apply func([]spec.Version) ref.Val) cel.EnvOption {
	params := []*cel.Type{cel.StringType, cel.StringType}[:arity]
	return cel.Function(name, cel.Overload(name, params, result, cel.FunctionBinding(func(args ...ref.Val) ref.Val {
		versions := make([]spec.Version, len(args))
		for i, arg := range args {
			var err error
			if versions[i], err = spec.ParseVersion(fmt.Sprint(arg.Value())); err != nil {
				return types.NewErr("%s takes versions of the form MAJOR.MINOR.PATCH", name)
			}
		}
		return apply(versions)
	})))
}

func compile(expression string, result *cel.Type) (cel.Program, error) {
	env, err := celEnv()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("at column %d: %s", first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
	}
	if got := ast.OutputType(); !got.IsExactType(result) && !got.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("the expression returns %s, but must return %s", got, result)
	}
	return env.Program(ast, cel.CostLimit(ruleCostLimit))
}

// evaluate runs an expression that must give a T.
func evaluate[T bool | string](program func() (cel.Program, error), input map[string]any) (result T, err error) {
	p, err := program()
	if err != nil {
		return result, err
	}
	value, _, err := p.Eval(input)
	if err != nil {
		return result, err
	}
	result, ok := value.Value().(T)
	if !ok {
		return result, fmt.Errorf("the expression returns %s, but must return %T", value.Type().TypeName(), result)
	}
	return result, nil
}

// Native turns inventory data into plain Go maps and slices, which CEL and JSON can read.
func Native(data any) any {
	switch v := data.(type) {
	case *inventory.Map:
		entries := map[string]any{}
		for key, value := range v.All() {
			entries[fmt.Sprint(key)] = Native(value)
		}
		return entries
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = Native(item)
		}
		return items
	}
	return data
}
