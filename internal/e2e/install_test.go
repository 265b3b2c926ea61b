//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/etcdspray/etcdspray/internal/lab"
)

const module = "github.com/etcdspray/etcdspray"

// TestLongInstalls deploys a cluster with the last commit, installed in the two ways that users have.
func TestLongInstalls(t *testing.T) {
	runScenarios(t, lab.Options{EtcdOnly: true}, 1,
		scenario{"package", lab.Hosts(4, lab.Bare), installPackage},
		scenario{"go-install", lab.Hosts(3, lab.Bare), installWithGo},
	)
}

// clone copies the repository, and returns its commit.
func (c *cluster) clone(to string) string {
	checkout, err := filepath.Abs("../..")
	c.check(err)
	c.write("gitconfig", "[safe]\ndirectory = *\n") // under sudo, the checkout is someone else's
	c.tool([]string{"GIT_CONFIG_GLOBAL=" + c.path("gitconfig")}, "git", "clone", "-q", checkout, to)
	return c.tool(nil, "git", "-C", to, "rev-parse", "HEAD")
}

func installPackage(c *cluster) {
	commit := c.clone("source")
	workstation := c.hosts[3]
	c.tool([]string{"PLATFORMS=linux/" + runtime.GOARCH, "VERSION=1.2.3"}, "source/scripts/dist")
	c.tool(nil, "sh", "-c", "cd source/dist && sha256sum -c SHA256SUMS && cp *.deb "+workstation.Root+"/root/")
	c.check(os.RemoveAll(c.path("source")))
	c.contains(c.on(workstation, "dpkg -i /root/*.deb && dpkg -L etcdspray && etcdspray version"),
		"man1/etcdspray-apply.1.gz", "bash-completion/completions/etcdspray", "1.2.3", commit[:7])
	c.binary = workstation.Root + "/usr/bin/etcdspray"
	c.hosts = c.hosts[:3]
	deployInstalled(c)
}

func installWithGo(c *cluster) {
	commit := c.clone("source")
	c.write("gitconfig", "[url \"file://"+c.path("source")+"\"]\ninsteadOf = https://"+module+"\n")
	c.tool([]string{"GIT_CONFIG_GLOBAL=" + c.path("gitconfig"), "GOPRIVATE=" + module, "GOBIN=" + c.path("bin")},
		"go", "install", module+"/cmd/etcdspray@"+commit)
	c.check(os.RemoveAll(c.path("source")))
	c.binary = c.path("bin/etcdspray")
	c.contains(c.tool(nil, c.binary, "version"), commit[:7])
	deployInstalled(c)
}

func deployInstalled(c *cluster) {
	c.useExample("standalone")
	c.ok("apply")
	c.hasVoters(c.hosts...)
	c.isIdempotent()
}
