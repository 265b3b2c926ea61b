//go:build e2e

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/etcdspray/etcdspray/internal/host"
)

// readFilesAsSystemd gives the same random environment files and units to the product's parsers and to a host's systemd.
func readFilesAsSystemd(c *cluster) {
	h, random := c.hosts[0], rand.New(rand.NewPCG(uint64(setting("SEED", 1)), 0))
	write := func(file, start string, pieces ...string) []byte {
		content := []byte(start)
		for range 12 {
			content = append(content, pieces[random.IntN(len(pieces))]...)
		}
		c.check(os.WriteFile(h.Root+file, content, 0o600))
		return content
	}
	c.put(h, "/run/systemd/system/env.service", "[Unit]\nStartLimitIntervalSec=0\n"+
		"[Service]\nType=oneshot\nEnvironmentFile=/root/test.env\nExecStart=/usr/bin/env -0\nStandardOutput=truncate:/run/env")
	for range setting("FILES", 100) {
		content := write("/root/test.env", "V0=",
			"\nV1=", "\nV2=", "\n V3 = ", "\n", "\r\n", " ", "\t", "a", "b,c", "=", `"`, `"`, "'", `\`, "\\\n", "$", "`", "#", ";", "é")
		want := map[string]string{}
		for variable := range strings.SplitSeq(c.on(h, "systemctl start env; cat /run/env"), "\x00") {
			if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "V") {
				want[name] = value
			}
		}
		got := host.ParseEnvFile(content)
		maps.DeleteFunc(got, func(name, _ string) bool { return !strings.HasPrefix(name, "V") })
		c.equal(fmt.Sprintf("the variables of %q", content), got, want)
	}
	for n := range setting("FILES", 100) {
		name := fmt.Sprint("random", n, ".service")
		content := write("/etc/systemd/system/"+name, "[Service]\nExecStart=/bin/true\n[Unit]\nDescription=a",
			"\nDescription=b", "\n Description = c", "\n\n[Service]\n", "\n\n[Unit]\n",
			"\n", "\r\n", " ", "\t", "d", "=", `\`, "\\\n", "#", ";")
		var got string
		for _, d := range host.ParseUnit(content) {
			if d.Section == "Unit" && d.Name == "Description" {
				got = d.Value
			}
		}
		c.equal(fmt.Sprintf("the description of %q", content), got, strings.TrimSpace(c.on(h, "systemctl show -P Description "+name)))
	}
}
