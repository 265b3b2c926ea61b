package jinja

import (
	"maps"
	"strings"
)

// library is every builtin. Evaluators reach it through a field, since builtins such as map use it too.
type library struct {
	filters, tests, functions                table
	stringMethods, listMethods, tupleMethods table
	dictMethods, numberMethods, loopMethods  table
}

var builtins = &library{
	filters: merged(
		named("the filter ",
			generalFilters(), numberFilters(), stringFilters(), listFilters(), setFilters(), dictFilters(),
			regexpFilters(), pathFilters(), encodingFilters(), jsonFilters(), yamlFilters(),
		).inCollections("ansible.builtin", "ansible.legacy"),
		named("the filter ", addressFilters()).inCollections("ansible.utils", "ansible.netcommon"),
	),
	tests: named("the test ",
		generalTests(), regexpTests(), versionTests(),
	).inCollections("ansible.builtin", "ansible.legacy"),
	functions:     named("the function ", globalFunctions()),
	stringMethods: named("the method str.", stringMethods()),
	listMethods:   named("the method list.", sequenceMethods(), listMethods()),
	tupleMethods:  named("the method tuple.", sequenceMethods().refusing("start stop step")),
	dictMethods:   named("the method dict.", dictMethods()),
	loopMethods:   named("the method loop.", loopMethods()),
	numberMethods: named("the number attribute ", table{}.refusing(`as_integer_ratio bit_count bit_length conjugate
		denominator from_bytes from_number fromhex hex imag is_integer numerator real to_bytes`)),
}

// table maps names to builtins. As it is written, a key may list several names for one builtin.
type table map[string]*builtin

// refusing adds names that Python has and we do not, so that they are not mistaken for undefined.
func (t table) refusing(names string) table {
	t[names] = &builtin{}
	return t
}

// named merges tables, with one key for each name, and gives each builtin its name for errors.
func named(kind string, tables ...table) table {
	all := table{}
	for names, b := range merged(tables...) {
		for name := range strings.FieldsSeq(names) {
			alias := *b
			alias.name = kind + name
			all[name] = &alias
		}
	}
	return all
}

func merged(tables ...table) table {
	all := table{}
	for _, t := range tables {
		maps.Copy(all, t)
	}
	return all
}

// inCollections returns t with each name also under the given collections.
func (t table) inCollections(collections ...string) table {
	all := maps.Clone(t)
	for name, b := range t {
		for _, collection := range collections {
			all[collection+"."+name] = b
		}
	}
	return all
}

func (l *library) methodsOf(v any) table {
	switch v.(type) {
	case string:
		return l.stringMethods
	case []any, *mutableList:
		return l.listMethods
	case tuple, intRange:
		return l.tupleMethods
	case *Dict, Mapping:
		return l.dictMethods
	case bool, int64, float64:
		return l.numberMethods
	case *loop:
		return l.loopMethods
	}
	return nil
}

func (e *evaluator) filter(name string) *builtin { return e.find(e.library.filters, "filter", name) }
func (e *evaluator) test(name string) *builtin   { return e.find(e.library.tests, "test", name) }

func (e *evaluator) find(t table, kind, name string) *builtin {
	if b := t[name]; b != nil {
		return b
	}
	refusal := unsupported("the %s %s", kind, e.mention(name))
	return &builtin{traits: moreArgs | moreKeywords | seesFailures, run: func(*call) any { return refusal }}
}
