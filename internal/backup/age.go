package backup

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"filippo.io/age"
)

func isAge(r *bufio.Reader) bool {
	const intro = "age-encryption.org/"
	start, _ := r.Peek(len(intro))
	return string(start) == intro
}

func decrypt(r io.Reader, identities []age.Identity) (io.Reader, error) {
	if len(identities) == 0 {
		return nil, errors.New("it is encrypted with age; name the file with its secret key in --age-identity")
	}
	return age.Decrypt(r, identities...)
}

// EncryptKeys seals the keys of a backup for those who can read its snapshot.
func EncryptKeys(plain []byte, recipients []age.Recipient) ([]byte, error) {
	sealed, err := age.EncryptReader(bytes.NewReader(plain), recipients...)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(sealed)
}
