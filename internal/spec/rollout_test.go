package spec

import (
	"slices"
	"testing"
)

func TestSerial(t *testing.T) {
	for _, c := range []struct {
		serial Serial
		want   []int
	}{
		{Serial{"20%"}, []int{2, 2, 2}},
		{Serial{"1%"}, []int{1, 1, 1}},
		{Serial{"1", "50%"}, []int{1, 6, 6}},
		{Serial{"0"}, []int{12, 12, 12}},
	} {
		if got := []int{c.serial.Size(0, 12), c.serial.Size(1, 12), c.serial.Size(2, 12)}; !slices.Equal(got, c.want) {
			t.Errorf("%v gives %v, want %v", c.serial, got, c.want)
		}
	}
}
