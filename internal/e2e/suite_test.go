//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
	"github.com/etcdspray/etcdspray/internal/lab/labtest"
)

// product builds the binary under test, unless ETCDSPRAY names one.
var product = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("ETCDSPRAY"); path != "" {
		return path, nil
	}
	path, err := filepath.Abs("../../bin/etcdspray-e2e")
	if err != nil {
		return "", err
	}
	if out, err := exec.Command("go", "build", "-o", path, "../../cmd/etcdspray").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

type scenario struct {
	name  string
	hosts []lab.Flavour
	run   func(*cluster)
}

var types = []string{"host", "docker", "kubeadm"}

// flavourFor is what a standalone member of a type needs on its host.
func flavourFor(kind string) lab.Flavour {
	return map[string]lab.Flavour{"host": lab.Bare, "docker": lab.Docker, "kubeadm": lab.Kubernetes}[kind]
}

// inType runs a standalone scenario with the type set in the inventory.
func inType(kind, name string, hosts int, run func(*cluster)) scenario {
	return scenario{name + "-" + kind, lab.Hosts(hosts, flavourFor(kind)), func(c *cluster) {
		c.setType(kind)
		run(c)
	}}
}

// runScenarios gives each scenario hosts of its own in one lab, and runs some at a time: most of their time is waiting.
func runScenarios(t *testing.T, options lab.Options, atOnce int, scenarios ...scenario) {
	binary, err := product()
	if err != nil {
		t.Fatal(err)
	}
	var l *lab.Lab
	slots := make(chan struct{}, atOnce)
	for _, s := range scenarios {
		// A subtest runs up to Parallel at once, so only those that -run selects get hosts.
		t.Run(s.name, func(t *testing.T) {
			first := len(options.Hosts)
			options.Hosts = append(options.Hosts, s.hosts...)
			t.Parallel()
			if l == nil {
				t.Fatal("the lab did not start")
			}
			slots <- struct{}{}
			hosts := l.Hosts[first : first+len(s.hosts)]
			t.Cleanup(func() {
				for _, h := range hosts {
					_ = h.Kill(context.Background())
				}
				<-slots
			})
			if err := lab.Install(t.Context(), hosts); err != nil {
				t.Fatal(err)
			}
			s.run(newCluster(t, l, binary, hosts))
		})
	}
	options.Off = true
	if len(options.Hosts) > 0 {
		l = labtest.Start(t, options)
	}
}
