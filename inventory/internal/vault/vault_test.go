package vault

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"
)

// FuzzDecrypt changes the file as a whole, and the text inside its hex. Whatever opens must be what was sealed.
func FuzzDecrypt(f *testing.F) {
	secret, plain := Secret{ID: "prod", Password: []byte("a password")}, []byte("more than one block of text")
	sealed, err := Encrypt(secret, plain)
	if err != nil {
		f.Fatal(err)
	}
	header, body, _ := strings.Cut(string(sealed), "\n")
	inner, err := hex.DecodeString(strings.ReplaceAll(body, "\n", ""))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sealed), []byte{})
	f.Add(header+"\r\n", inner)
	keyring := NewKeyring(func() ([]Secret, error) { return []Secret{secret}, nil })
	f.Fuzz(func(t *testing.T, text string, inner []byte) {
		payload := text + hex.EncodeToString(inner)
		got, err := keyring.Decrypt(payload)
		if err == nil && (!bytes.Equal(got, plain) || !IsEncrypted(payload)) {
			t.Errorf("it opens as %q", got)
		}
		password := string(secret.Password)
		if err != nil && (got != nil || strings.Contains(err.Error(), password) && !strings.Contains(text, password)) {
			t.Errorf("got %q with the error %v", got, err)
		}
	})
}
