// Package vault decrypts Ansible Vault payloads of formats 1.1 and 1.2.
package vault

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

const (
	magic      = "$ANSIBLE_VAULT"
	defaultID  = "default"
	iterations = 10_000
	keySize    = 32
)

var errDamaged = errors.New("the vault data is damaged or cut short; restore it, or encrypt the value again")

// Secret is a password and the id it was given under.
type Secret struct {
	ID       string
	Password []byte
}

// A Keyring asks for its secrets once, when they are first needed.
type Keyring struct {
	secrets func() ([]Secret, error)
}

// NewKeyring returns a keyring that gets its secrets from ask.
func NewKeyring(ask func() ([]Secret, error)) *Keyring {
	return &Keyring{secrets: sync.OnceValues(ask)}
}

// IsEncrypted reports whether s starts with a vault header.
func IsEncrypted(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), magic)
}

// Decrypt tries every secret, whatever its id, as Ansible does.
func (k *Keyring) Decrypt(payload string) ([]byte, error) {
	e, err := parse(payload)
	if err != nil {
		return nil, err
	}
	secrets, err := k.secrets()
	if err != nil {
		return nil, fmt.Errorf("%s, and its password could not be read: %w", e.describe(), err)
	}
	if len(secrets) == 0 {
		return nil, fmt.Errorf("%s, and no password was given; pass --vault-password-file, --vault-id or --ask-vault-pass", e.describe())
	}
	var tried []string
	for _, secret := range secrets {
		if plain, ok, err := e.open(secret.Password); ok || err != nil {
			return plain, err
		}
		tried = append(tried, fmt.Sprintf("%q", cmp.Or(secret.ID, defaultID)))
	}
	tried = slices.Compact(tried)
	return nil, fmt.Errorf("%s, and no password opens it (tried vault id %s); check the password", e.describe(), strings.Join(tried, ", "))
}

type envelope struct {
	id                    string
	salt, mac, ciphertext []byte
}

func (e *envelope) describe() string {
	if e.id == "" {
		return "encrypted with Ansible Vault"
	}
	return fmt.Sprintf("encrypted with vault id %q", e.id)
}

func parse(payload string) (*envelope, error) {
	header, body, _ := strings.Cut(strings.TrimSpace(payload), "\n")
	fields := strings.Split(strings.TrimSpace(header), ";")
	switch {
	case fields[0] != magic || len(fields) < 3:
		return nil, errors.New("the vault data does not start with a header such as $ANSIBLE_VAULT;1.1;AES256")
	case body == "" && strings.Contains(fields[len(fields)-1], " "):
		return nil, errors.New(`the vault data is folded onto one line; write "!vault |" before it`)
	case fields[1] != "1.1" && fields[1] != "1.2", fields[2] != "AES256":
		return nil, errors.New("only vault formats 1.1 and 1.2 with AES256 are supported; run ansible-vault rekey")
	}
	e := &envelope{}
	if len(fields) > 3 {
		e.id = fields[3]
	}
	inner, err := hex.DecodeString(strings.Join(strings.Fields(body), ""))
	parts := strings.Split(string(inner), "\n")
	if err != nil || len(parts) != 3 {
		return nil, errDamaged
	}
	for i, field := range []*[]byte{&e.salt, &e.mac, &e.ciphertext} {
		if *field, err = hex.DecodeString(parts[i]); err != nil {
			return nil, errDamaged
		}
	}
	if len(e.ciphertext) == 0 || len(e.ciphertext)%aes.BlockSize != 0 {
		return nil, errDamaged
	}
	return e, nil
}

// open returns false for the wrong password.
func (e *envelope) open(password []byte) ([]byte, bool, error) {
	keys, err := pbkdf2.Key(sha256.New, string(password), e.salt, iterations, 2*keySize+aes.BlockSize)
	if err != nil {
		return nil, false, err
	}
	cipherKey, macKey, iv := keys[:keySize], keys[keySize:2*keySize], keys[2*keySize:]

	mac := hmac.New(sha256.New, macKey)
	mac.Write(e.ciphertext)
	if !hmac.Equal(mac.Sum(nil), e.mac) {
		return nil, false, nil
	}
	block, err := aes.NewCipher(cipherKey)
	if err != nil {
		return nil, false, err
	}
	padded := make([]byte, len(e.ciphertext))
	cipher.NewCTR(block, iv).XORKeyStream(padded, e.ciphertext)

	pad := padded[len(padded)-1]
	plain, ok := bytes.CutSuffix(padded, bytes.Repeat([]byte{pad}, int(pad)))
	if !ok || pad == 0 {
		return nil, false, errDamaged
	}
	return plain, true, nil
}
