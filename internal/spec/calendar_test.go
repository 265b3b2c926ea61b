package spec_test

import (
	"strings"
	"testing"
	"time"

	"github.com/etcdspray/etcdspray/internal/spec"
	"github.com/etcdspray/etcdspray/internal/spec/internal/spectest"
)

func TestCalendar(t *testing.T) {
	for schedule, want := range map[string]string{
		"0 3 * * *":             "*-*-* 03:00:00",
		" 0  3 * * * ":          "*-*-* 03:00:00",
		"* * * * *":             "*-*-* *:*:00",
		"*/15 * * * *":          "*-*-* *:00,15,30,45:00",
		"5/20 1-3 * * *":        "*-*-* 01,02,03:05,25,45:00",
		"30 2 1,15 jan,JUL *":   "*-01,07-01,15 02:30:00",
		"0 0 29 2 *":            "*-02-29 00:00:00",
		"0 4 * * 0":             "Sun *-*-* 04:00:00",
		"0 4 * * 7":             "Sun *-*-* 04:00:00",
		"0 4 * * 5-7":           "Sun,Fri,Sat *-*-* 04:00:00",
		"0 4 * * 1-7":           "*-*-* 04:00:00",
		"0 4 * * 2-7/2":         "Tue,Thu,Sat *-*-* 04:00:00",
		"0 4 * * mon-wed":       "Mon,Tue,Wed *-*-* 04:00:00",
		"0 4 1 * 1":             "*-*-01 04:00:00 or Mon *-*-* 04:00:00",
		"@hourly":               "*-*-* *:00:00",
		"@weekly":               "Sun *-*-* 00:00:00",
		"CRON_TZ=UTC 0 3 * * 7": "Sun *-*-* 03:00:00 UTC",
		"CRON_TZ=UTC @monthly":  "*-*-01 00:00:00 UTC",
	} {
		got, err := spec.Calendar(schedule)
		if err != nil {
			t.Errorf("%q: %v", schedule, err)
		}
		spectest.Equal(t, schedule, strings.Join(got, " or "), want)
	}
}

func TestCalendarRefuses(t *testing.T) {
	for schedule, want := range map[string]string{
		"0 3 * *":               "exactly 5 fields",
		"0 0 3 * * *":           "exactly 5 fields",
		"60 * * * *":            "above maximum",
		"0 5-1 * * *":           "beyond end of range",
		"0 0 * * 8":             "above maximum",
		"*/0 * * * *":           "positive number",
		"0 0 30 2 *":            "never occurs",
		"0 3 1 * ,":             "a field is empty",
		"@every 5m":             "use a step",
		"@reboot":               "unrecognized",
		"TZ=UTC":                "only a time zone",
		"TZ=No/Where 0 3 * * *": "bad location",
	} {
		if _, err := spec.Calendar(schedule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", schedule, err, want)
		}
	}
}

func TestBackupIsOverdueAfterTwoMissedRuns(t *testing.T) {
	hourly := spec.Backup{Schedule: "0 * * * *"}
	spectest.Equal(t, "one run at most", hourly.IsOverdue(time.Now().Add(-30*time.Minute)), false)
	spectest.Equal(t, "three runs", hourly.IsOverdue(time.Now().Add(-3*time.Hour)), true)
	spectest.Equal(t, "no schedule", spec.Backup{}.IsOverdue(time.Time{}), false)
}
