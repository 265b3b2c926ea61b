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

// readEnvFilesAsSystemd gives the same random files to the product's parser and to a host's systemd.
func readEnvFilesAsSystemd(c *cluster) {
	h, random := c.hosts[0], rand.New(rand.NewPCG(uint64(setting("SEED", 1)), 0))
	pieces := []string{
		"\nV1=", "\nV2=", "\n V3 = ", "\n", "\r\n", " ", "\t", "a", "b,c", "=",
		`"`, `"`, "'", `\`, "\\\n", "$", "`", "#", ";", "é",
	}
	c.put(h, "/run/systemd/system/env.service", "[Unit]\nStartLimitIntervalSec=0\n"+
		"[Service]\nType=oneshot\nEnvironmentFile=/root/test.env\nExecStart=/usr/bin/env -0\nStandardOutput=truncate:/run/env")
	for range setting("FILES", 100) {
		drawn := make([]string, 12)
		for i := range drawn {
			drawn[i] = pieces[random.IntN(len(pieces))]
		}
		content := "V0=" + strings.Join(drawn, "")
		c.check(os.WriteFile(h.Root+"/root/test.env", []byte(content), 0o600))
		want := map[string]string{}
		for variable := range strings.SplitSeq(c.on(h, "systemctl start env; cat /run/env"), "\x00") {
			if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "V") {
				want[name] = value
			}
		}
		got := host.ParseEnvFile([]byte(content))
		maps.DeleteFunc(got, func(name, _ string) bool { return !strings.HasPrefix(name, "V") })
		c.equal(fmt.Sprintf("the variables of %q", content), got, want)
	}
}
