package inventory_test

import (
	"fmt"
	"log"

	"github.com/etcdspray/etcdspray/inventory"
)

func Example() {
	inv, err := inventory.Load(inventory.Options{Sources: []string{"testdata/example"}})
	if err != nil {
		log.Fatal(err)
	}
	vars := inv.Resolver(inventory.Layers{Defaults: map[string]any{"client_port": int64(2379)}})
	for _, host := range inv.Group("etcd") {
		url, defined, err := vars.Lookup(host, "client_url")
		if err != nil {
			log.Fatal(err)
		}
		if defined {
			fmt.Println(host, url.Data, "from", url.Definition.Pos)
		}
	}
	// Output:
	// n1 https://10.0.0.1:2379 from testdata/example/group_vars/etcd.yml:1
	// n2 https://10.0.0.2:2379 from testdata/example/group_vars/etcd.yml:1
}
