package deprecations_test

import (
	"fmt"
	"log"

	"github.com/etcdspray/etcdspray/deprecations"
	"github.com/etcdspray/etcdspray/inventory"
)

func ExampleCheck() {
	inv, err := inventory.Load(inventory.Options{Sources: []string{"testdata/example"}})
	if err != nil {
		log.Fatal(err)
	}
	findings, err := deprecations.Check(inv, deprecations.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range findings {
		fmt.Printf("%s:%d: %s [%s]: use %s\n", f.File, f.Line, f.Severity, f.Rule, f.Replacement)
	}
	// Output:
	// testdata/example/group_vars/all.yml:1: warning [version-prefix]: use kube_version: 1.30.4
}

func ExampleFix() {
	patch, err := deprecations.Fix(inventory.Options{Sources: []string{"testdata/example"}}, deprecations.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(patch.Diff()) // patch.Apply would write it
	// Output:
	// --- testdata/example/group_vars/all.yml
	// +++ testdata/example/group_vars/all.yml
	// @@ -1 +1 @@
	// -kube_version: v1.30.4
	// +kube_version: 1.30.4
}
