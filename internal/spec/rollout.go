package spec

import (
	"strconv"
	"strings"
	"time"
)

// Serial is Ansible's: the size of each batch, as a number or a percentage. The last one repeats.
type Serial []string

// Size is that of batch number n, counted from zero, out of a total of hosts.
func (s Serial) Size(n, total int) int {
	if len(s) == 0 {
		return 1
	}
	text, isShare := strings.CutSuffix(s[min(n, len(s)-1)], "%")
	size, _ := strconv.Atoi(text)
	switch {
	case isShare:
		size = total * size / 100
	case size == 0:
		size = total
	}
	return max(1, size)
}

// Drain is how a node is emptied before an upgrade or its removal.
type Drain struct {
	// Enabled is false for a node that is only cordoned.
	Enabled     bool
	PodSelector string
	Eviction    DrainAttempts
	// Fallback is nil unless pods that could not be evicted are deleted, whatever their disruption budgets say.
	Fallback *DrainAttempts
	// Always also drains a node that somebody has cordoned.
	Always bool
	// MustSucceed and MustSucceedForRemoval stop the run at a drain that fails, and UncordonOnFailure then undoes the cordon.
	MustSucceed, MustSucceedForRemoval, UncordonOnFailure bool
}

// DrainAttempts are the limits of kubectl drain.
type DrainAttempts struct {
	// GracePeriod is in seconds. A negative one leaves each pod its own.
	GracePeriod int
	// Timeout is as kubectl takes it.
	Timeout string
	Delay   time.Duration
	Retries int
}

// Renewal is when Kubernetes' certificates are renewed without being asked.
type Renewal struct {
	OnUpgrade bool
	// Calendar is a systemd OnCalendar expression, or empty.
	Calendar string
}
