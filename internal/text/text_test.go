package text

import (
	"errors"
	"slices"
	"testing"
)

func TestDecodeAndEncode(t *testing.T) {
	for saved, want := range map[string]string{
		"":                              "",
		"é\r\n":                         "é\r\n",
		"\ufeff":                        "",
		"\ufeffé\n":                     "é\n",
		"a \ufffd":                      "a \ufffd",
		"\xff\xfe":                      "",
		"\xff\xfe\xe9\x00\n\x00":        "é\n",
		"\xfe\xff\x00\xe9\x00\n":        "é\n",
		"\xff\xfe\x3d\xd8\x00\xdea\x00": "😀a",
	} {
		if got, err := Decode([]byte(saved)); got != want || err != nil {
			t.Errorf("Decode(%q) = %q, %v; want %q", saved, got, err, want)
		}
		if got, err := Encode(want, []byte(saved)); string(got) != saved || err != nil {
			t.Errorf("Encode(%q) = %q, %v; want %q", want, got, err, saved)
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	for name, test := range map[string]struct {
		saved string
		want  Error
	}{
		"Latin-1":               {"a\r\n# caf\xe9\r\n", Error{2, ErrInvalid}},
		"Latin-1 after a mark":  {"\ufeffa\rb\rcaf\xe9", Error{3, ErrInvalid}},
		"UTF-16LE with no mark": {"a\x00\n\x00", Error{1, ErrNUL}},
		"UTF-16BE with no mark": {"\x00a\x00\n", Error{1, ErrNUL}},
		"two marks":             {"\ufeff\ufeffa", Error{1, ErrTwoMarks}},
		"UTF-32LE":              {"\xff\xfe\x00\x00a\x00\x00\x00", Error{1, ErrNUL}},
		"UTF-32BE":              {"\x00\x00\xfe\xff\x00\x00\x00a", Error{1, ErrNUL}},
		"half a UTF-16 unit":    {"\xff\xfea\x00\n\x00b", Error{2, ErrInvalid}},
		"half a surrogate pair": {"\xff\xfe\x3d\xd8a\x00", Error{1, ErrInvalid}},
		"UTF-16 added to UTF-8": {"a\nb\x00\n\x00", Error{2, ErrNUL}},
	} {
		_, err := Decode([]byte(test.saved))
		if got, ok := errors.AsType[*Error](err); !ok || *got != test.want {
			t.Errorf("%s: got %v, want %v", name, err, &test.want)
		}
	}
}

func TestLines(t *testing.T) {
	want := []string{"a", "b", "c", "d", ""}
	if got := Lines("a\r\nb\rc\r\r\nd\n"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzDecode checks that whatever is decoded can be written back byte for byte.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00"))
	f.Add([]byte("\ufeff\ufeffa"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Decode(data)
		if err != nil {
			return
		}
		if got, err := Encode(s, data); string(got) != string(data) || err != nil {
			t.Errorf("%q became %q, %v", data, got, err)
		}
	})
}
