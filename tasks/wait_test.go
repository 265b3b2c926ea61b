package tasks

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestUntil(t *testing.T) {
	for _, c := range []struct {
		name string
		// answers are given in turn, and the last for ever.
		answers []error
		timeout time.Duration
		want    string
		took    time.Duration
	}{
		{"holds at once", []error{nil}, time.Minute, "<nil>", 0},
		{"holds later", []error{errBroken, errBroken, nil}, time.Minute, "<nil>", 0},
		{"hopeless", []error{errors.New("not yet"), Hopeless(errBroken)}, time.Minute, "broken", 0},
		{"no error is not hopeless", []error{Hopeless(nil)}, time.Minute, "<nil>", 0},
		{"never holds", []error{errBroken}, time.Minute, "gave up after 1m0s: broken", time.Minute},
		{"interrupted", []error{errBroken}, time.Hour, "interrupted: broken", 2 * time.Minute},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeoutCause(t.Context(), 2*time.Minute, errInterrupted)
				defer cancel()
				began, asked := time.Now(), 0
				err := Until(ctx, c.timeout, func(context.Context) error {
					asked++
					return c.answers[min(asked, len(c.answers))-1]
				})
				if took := time.Since(began).Truncate(time.Second); fmt.Sprint(err) != c.want || took != c.took {
					t.Fatalf("got %v after %s, want %s after %s", err, took, c.want, c.took)
				}
			})
		})
	}
}

func TestAWaitGoesOnWhileThereIsProgress(t *testing.T) {
	for growsFor, want := range map[time.Duration]string{
		5 * time.Hour: "<nil> after 3h0m0s",
		time.Hour:     "gave up after 10m0s without progress: broken after 1h10m0s",
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			size := func(context.Context) string { return min(time.Since(began), growsFor).String() }
			err := WhileProgressing(t.Context(), 10*time.Minute, size, func(ctx context.Context) error {
				return Until(ctx, Forever, func(context.Context) error {
					if time.Since(began) < 3*time.Hour {
						return errBroken
					}
					return nil
				})
			})
			if got := fmt.Sprint(err, " after ", time.Since(began).Truncate(time.Minute)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestRetry(t *testing.T) {
	for failures, want := range map[int]string{0: "<nil> 1", 2: "<nil> 3", 9: "broken 3"} {
		synctest.Test(t, func(t *testing.T) {
			tries := 0
			err := Retry(2, func(context.Context) error {
				if tries++; tries <= failures {
					return errBroken
				}
				return nil
			})(t.Context())
			if got := fmt.Sprint(err, tries); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
