package preflight

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etcdspray/etcdspray/internal/host"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/internal/spec"
)

const (
	flexVolumeDir      = "/usr/libexec/kubernetes/kubelet-plugins/volume/exec"
	flexVolumeVariable = "kubelet_flexvolumes_plugins_dir"
	defaultQuotaMiB    = 2048
)

// place is a directory that the cluster writes to.
type place struct {
	dir, variable, example string
	runsPrograms           bool
	// leastMiB must be free, and advisedMiB should.
	leastMiB, advisedMiB int64
}

func (h *Host) places() []place {
	all := []place{{dir: h.Paths.Bin, variable: "bin_dir", example: "/opt/bin", runsPrograms: true}}
	for _, m := range h.Members {
		quota, _ := strconv.ParseInt(m.Settings["quota-backend-bytes"], 10, 64)
		// etcd sets two segments of its log aside, and a defragmentation needs a second copy of the database.
		p := place{dir: m.DataDir, variable: m.Service.Variable("data_dir"), example: "/srv/" + m.Service.Name, leastMiB: 128}
		if p.advisedMiB = 2 * defaultQuotaMiB; quota > 0 {
			p.advisedMiB = 2 * (quota >> 20)
		}
		all = append(all, p)
	}
	if n := h.Want.Node; n != nil && n.UsesContainerd() && !h.KeepsContainerd {
		all = append(all, place{
			dir: n.Containerd.Root, variable: "containerd_storage_dir", example: "/srv/containerd", leastMiB: 512, advisedMiB: 4096,
		})
	}
	if h.IsNode && h.Want.Node.Kubelet.Settings.Fields()["volumePluginDir"] == nil {
		all = append(all, place{dir: flexVolumeDir, variable: flexVolumeVariable, example: "/var/lib/kubelet/volumeplugins"})
	}
	return all
}

func askPlaces(h *Host, q *host.Query) {
	q.Exist = append(q.Exist, flexVolumeDir)
	for _, p := range h.places() {
		q.Scripts["place "+p.dir] = script.Place(p.dir)
	}
}

func (c *check) checkPlaces() {
	for _, p := range c.places() {
		var kib int64
		var options string
		if n, _ := fmt.Sscan(c.Outputs["place "+p.dir], &kib, &options); n == 0 || p.dir == flexVolumeDir && c.Exists(p.dir) {
			continue
		}
		has := func(option string) bool { return slices.Contains(strings.Split(options, ","), option) }
		elsewhere := fmt.Sprintf("set %s, such as to %s", p.variable, p.example)
		room := func(severity Severity, verb string, mib int64) {
			message := fmt.Sprintf("%s %s %d MiB, and %d are free", p.dir, verb, mib, kib>>10)
			c.add(severity, "little-room", message, "make room, or "+elsewhere)
		}
		switch {
		case has("ro"):
			c.add(Error, "read-only", p.dir+" is on a read-only file system", elsewhere)
		case has("noexec") && p.runsPrograms:
			c.add(Error, "noexec", p.dir+" is mounted with noexec", elsewhere)
		case kib>>10 < p.leastMiB:
			room(Error, "needs", p.leastMiB)
		case kib>>10 < p.advisedMiB:
			room(Warning, "should have", p.advisedMiB)
		}
	}
}

// slowestFsync is what etcd advises for the 99th percentile of its log's writes.
const slowestFsync = 10 * time.Millisecond

var ddSeconds = regexp.MustCompile(`copied, ([0-9.e+-]+) s`)

// CheckDisk times writes on the disk of a member's data.
func CheckDisk(ctx context.Context, h *Host, m *spec.Member) Findings {
	out, err := h.Ask(ctx, script.TimeFsync(m.DataDir))
	c := &check{Host: h}
	c.judgeFsync(m, out, err)
	return c.found
}

func (c *check) judgeFsync(m *spec.Member, reports string, err error) {
	var times []time.Duration
	for _, match := range ddSeconds.FindAllStringSubmatch(reports, -1) {
		seconds, _ := strconv.ParseFloat(match[1], 64)
		times = append(times, time.Duration(seconds*float64(time.Second)).Round(100*time.Microsecond))
	}
	if times == nil {
		c.add(Warning, "unchecked", fmt.Sprintf("no write to the disk of %s could be timed (%v)", m.DataDir, err),
			"see that it is writable, and measure it with fio")
		return
	}
	slices.Sort(times)
	median, worst := times[len(times)/2], times[(len(times)-1)*99/100]
	message := fmt.Sprintf("a write to the disk of %s takes %s, and one in a hundred %s, where etcd advises at most %s",
		m.DataDir, median, worst, slowestFsync)
	fix := "put " + m.Service.Variable("data_dir") + " on an SSD that nothing else keeps busy"
	if median > slowestFsync {
		c.add(Error, "slow-disk", message, fix)
	} else if worst > slowestFsync {
		c.add(Warning, "slow-disk", message, fix)
	}
}
