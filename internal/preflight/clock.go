package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/etcdspray/etcdspray/internal/pki"
	"github.com/etcdspray/etcdspray/internal/script"
	"github.com/etcdspray/etcdspray/tasks"
)

// mostSkew is the difference between two members' clocks at which etcd begins to warn.
const mostSkew = time.Second

// clock is ahead of the controller's by something between two bounds, since the question and the answer take time.
type clock struct {
	host        string
	least, most time.Duration
}

// CheckClocks compares each host's clock with that of the host in the middle, and with the controller's.
func CheckClocks(ctx context.Context, hosts []*Host, forks int) Findings {
	clocks := make([]clock, len(hosts))
	tasks.Each(forks, hosts, func(i int, h *Host) {
		asked := time.Now()
		out, _ := h.Ask(ctx, script.Command("date", "+%s%N"))
		if nanoseconds, err := strconv.ParseInt(out, 10, 64); err == nil {
			its := time.Unix(0, nanoseconds)
			clocks[i] = clock{h.Name, time.Until(its), its.Sub(asked)}
		}
	})
	return judgeClocks(slices.DeleteFunc(clocks, func(c clock) bool { return c.host == "" }))
}

func judgeClocks(clocks []clock) (found Findings) {
	const fix = "run chrony or systemd-timesyncd on every host"
	if len(clocks) == 0 {
		return nil
	}
	sorted := slices.SortedFunc(slices.Values(clocks), func(a, b clock) int { return cmp.Compare(a.least, b.least) })
	// Of two in the middle, the one that agrees with the controller is more likely right.
	middle := slices.MinFunc(sorted[(len(sorted)-1)/2:len(sorted)/2+1], func(a, b clock) int {
		return cmp.Compare(a.least.Abs(), b.least.Abs())
	})
	for _, c := range clocks {
		add := func(by time.Duration, relation, fix string) {
			message := fmt.Sprintf("the clock is %s %s", by.Round(time.Second), relation)
			found = append(found, Finding{"clock-skew", Error, []string{c.host}, message, fix})
		}
		switch {
		case c.least-middle.most > mostSkew:
			add(c.least-middle.most, "ahead of that of "+middle.host, fix)
		case middle.least-c.most > mostSkew:
			add(middle.least-c.most, "behind that of "+middle.host, fix)
		case c.most < -pki.ClockSkew:
			add(-c.most, "behind this machine's, so new certificates would not be valid yet", fix+", and on this machine")
		}
	}
	return found
}
