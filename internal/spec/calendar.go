package spec

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Calendar translates a cron schedule into systemd OnCalendar expressions.
func Calendar(schedule string) ([]string, error) {
	parsed, err := parseCron(schedule)
	if err != nil {
		return nil, err
	}
	s, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("@every is not supported; use a step such as */15")
	}
	if slices.Contains([]uint64{s.Minute, s.Hour, s.Dom, s.Month, s.Dow}, 0) {
		return nil, errors.New("a field is empty")
	}
	if s.Next(time.Now()).IsZero() {
		return nil, errors.New("that date never occurs")
	}
	clock := fmt.Sprintf("%s:%s:00", field(s.Hour, 0, 23, twoDigits), field(s.Minute, 0, 59, twoDigits))
	if s.Location != time.Local {
		clock += " " + s.Location.String()
	}
	months := field(s.Month, 1, 12, twoDigits)
	on := func(weekdays, days string) string {
		expression := fmt.Sprintf("%s *-%s-%s %s", weekdays, months, days, clock)
		return strings.TrimPrefix(expression, "* ")
	}
	days := field(s.Dom, 1, 31, twoDigits)
	weekdays := field(s.Dow, 0, 6, func(day int) string { return time.Weekday(day).String()[:3] })
	// Cron runs when either of two restricted day fields matches; systemd wants both.
	const star = 1 << 63
	if s.Dom&star == 0 && s.Dow&star == 0 {
		return []string{on("*", days), on(weekdays, "*")}, nil
	}
	return []string{on(weekdays, days)}, nil
}

func parseCron(schedule string) (cron.Schedule, error) {
	schedule = strings.TrimSpace(schedule)
	// The parser panics on a time zone that nothing follows.
	if strings.Contains(schedule, "TZ=") && !strings.Contains(schedule, " ") {
		return nil, errors.New("it has only a time zone; add the five fields after it")
	}
	return cron.ParseStandard(sundayAsZero(schedule))
}

// IsOverdue reports whether two scheduled times have passed since a time. One is not enough: the host's time zone may not be ours.
func (b Backup) IsOverdue(since time.Time) bool {
	schedule, err := parseCron(b.Schedule)
	if err != nil {
		return false
	}
	second := schedule.Next(schedule.Next(since))
	return time.Now().After(second.Add(time.Minute))
}

func twoDigits(n int) string { return fmt.Sprintf("%02d", n) }

func field(bits uint64, first, last int, format func(int) string) string {
	var values []string
	for n := first; n <= last; n++ {
		if bits&(1<<n) != 0 {
			values = append(values, format(n))
		}
	}
	if len(values) == last-first+1 {
		return "*"
	}
	return strings.Join(values, ",")
}

var endsOnSeven = regexp.MustCompile(`^(?:([0-7])-)?7(?:/([1-7]))?$`)

// sundayAsZero rewrites weekday 7, which cron accepts and the parser does not.
func sundayAsZero(schedule string) string {
	fields := strings.Fields(schedule)
	if len(fields) < 5 {
		return schedule
	}
	var days []string
	for part := range strings.SplitSeq(fields[len(fields)-1], ",") {
		match := endsOnSeven.FindStringSubmatch(part)
		if match == nil {
			days = append(days, part)
			continue
		}
		for day := numberOr(match[1], 7); day <= 7; day += numberOr(match[2], 1) {
			days = append(days, strconv.Itoa(day%7))
		}
	}
	fields[len(fields)-1] = strings.Join(days, ",")
	return strings.Join(fields, " ")
}

func numberOr(text string, fallback int) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return fallback
}
