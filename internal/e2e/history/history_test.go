package history

import (
	"strings"
	"testing"
	"time"
)

func write(began, ended time.Duration, found, value string) Operation {
	return Operation{Kind: Write, Began: began, Ended: ended, Found: found, Value: value}
}

func read(began, ended time.Duration, found string) Operation {
	return Operation{Kind: Read, Began: began, Ended: ended, Found: found}
}

func swap(began, ended time.Duration, found, expected, value string) Operation {
	return Operation{Kind: CompareAndSwap, Began: began, Ended: ended, Found: found, Expected: expected, Value: value}
}

func command(began, ended time.Duration, kind Kind) Operation {
	return Operation{Kind: kind, Began: began, Ended: ended}
}

func failed(o Operation) Operation {
	o.Failed = true
	return o
}

func otherKey(o Operation) Operation {
	o.Key = 1
	return o
}

func TestCheck(t *testing.T) {
	a := write(0, 1, "", "a")
	// The backup has a, and b comes after it.
	backedUp := func(then ...Operation) []Operation {
		return append([]Operation{a, command(2, 3, Backup), write(4, 5, "a", "b")}, then...)
	}
	restore := command(10, 20, Restore)
	for name, c := range map[string]struct {
		history []Operation
		legal   bool
	}{
		"overlapping requests":               {[]Operation{write(0, 9, "", "a"), read(1, 2, ""), read(3, 4, "a")}, true},
		"a stale read":                       {[]Operation{write(0, 9, "", "a"), read(1, 2, "a"), read(3, 4, "")}, false},
		"a lost write":                       {[]Operation{a, write(2, 3, "", "b")}, false},
		"a swap that lost":                   {[]Operation{a, swap(2, 3, "a", "x", "b"), read(4, 5, "a")}, true},
		"two swaps that won":                 {[]Operation{a, swap(2, 5, "a", "a", "b"), swap(3, 4, "a", "a", "c")}, false},
		"a failed write without effect":      {[]Operation{a, failed(write(2, 3, "", "b")), read(4, 5, "a")}, true},
		"a failed write with a late effect":  {[]Operation{a, failed(write(2, 3, "", "b")), read(4, 5, "a"), read(6, 7, "b")}, true},
		"a failed write that comes and goes": {[]Operation{a, failed(write(2, 3, "", "b")), read(4, 5, "b"), read(6, 7, "a")}, false},
		"a failed swap that should not win":  {[]Operation{a, failed(swap(2, 3, "", "x", "b")), read(4, 5, "b")}, false},
		"a value from the future":            {[]Operation{read(0, 1, "b"), failed(write(2, 3, "", "b"))}, false},
		"a restore":                          {backedUp(restore, read(11, 12, "b"), read(13, 14, "a"), read(21, 22, "a")), true},
		"a break before the restore":         {backedUp(restore, read(6, 7, "a")), false},
		"a restore without effect":           {backedUp(restore, read(21, 22, "b")), false},
		"a failed restore without effect":    {backedUp(failed(restore), read(21, 22, "b")), true},
		"a failed restore with effect":       {backedUp(failed(restore), read(21, 22, "a")), true},
		"a break after a failed restore":     {backedUp(failed(restore), read(21, 22, "b"), read(23, 24, "a")), false},
		"old data after the restored data":   {backedUp(restore, read(11, 12, "a"), read(13, 14, "b")), false},
		"a restore that loses a later write": {backedUp(restore, write(11, 12, "a", "c"), read(21, 22, "a")), false},
		"a stale backup":                     {backedUp(restore, read(21, 22, "")), false},
		"a restore of one key at a time": {
			backedUp(otherKey(write(6, 7, "", "c")), restore, read(11, 12, "a"), otherKey(read(13, 14, "c"))), false,
		},
	} {
		if err := Check(c.history); (err == nil) != c.legal {
			t.Errorf("%s: got %v, want legal to be %t", name, err, c.legal)
		}
	}
}

func TestCheckNamesTheRequest(t *testing.T) {
	err := Check([]Operation{write(0, 1, "", "a"), write(2, 3, "a", "b"), read(4, 5, "a"), read(6, 7, "b")})
	if want := `no place for 0s to 0s: : read key=0 value="" expected="" found="a"`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
