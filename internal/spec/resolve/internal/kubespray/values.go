package kubespray

import (
	"fmt"
	"slices"
	"strings"

	"github.com/etcdspray/etcdspray/inventory"
)

// equal overlooks what an INI file or quotes do to a value: "30" is 30, and "yes" is true.
func equal(a, b any) bool {
	if isEmpty(a) || isEmpty(b) {
		return isEmpty(a) == isEmpty(b)
	}
	switch want := b.(type) {
	case bool:
		on, ok := truth(a)
		return ok && on == want
	case []any:
		got, ok := a.([]any)
		return ok && slices.EqualFunc(got, want, equal)
	case *inventory.Map:
		got, ok := a.(*inventory.Map)
		if !ok || got.Len() != want.Len() {
			return false
		}
		for key, value := range want.All() {
			if mine, ok := got.Get(key); !ok || !equal(mine, value) {
				return false
			}
		}
		return true
	}
	return fmt.Sprint(a) == fmt.Sprint(b)
}

func isEmpty(data any) bool {
	switch v := data.(type) {
	case []any:
		return len(v) == 0
	case *inventory.Map:
		return v.Len() == 0
	}
	return data == nil || data == ""
}

func truth(data any) (on, ok bool) {
	switch strings.ToLower(fmt.Sprint(data)) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

func isOff(data any) bool {
	on, ok := truth(data)
	return ok && !on || isEmpty(data)
}

func isOn(data any) bool { return !isOff(data) }
