package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Encrypt writes what ansible-vault would: format 1.2 for a secret with an id, and else 1.1.
func Encrypt(secret Secret, plain []byte) ([]byte, error) {
	salt := make([]byte, keySize)
	_, _ = rand.Read(salt)
	keys, err := pbkdf2.Key(sha256.New, string(secret.Password), salt, iterations, 2*keySize+aes.BlockSize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return nil, err
	}
	pad := aes.BlockSize - len(plain)%aes.BlockSize
	ciphertext := slices.Concat(plain, bytes.Repeat([]byte{byte(pad)}, pad))
	cipher.NewCTR(block, keys[2*keySize:]).XORKeyStream(ciphertext, ciphertext)
	mac := hmac.New(sha256.New, keys[keySize:2*keySize])
	mac.Write(ciphertext)

	out := []byte(magic + ";1.1;AES256\n")
	if secret.ID != "" && secret.ID != defaultID {
		out = []byte(magic + ";1.2;AES256;" + secret.ID + "\n")
	}
	const lineWidth = 80
	for line := range slices.Chunk(hex.AppendEncode(nil, fmt.Appendf(nil, "%x\n%x\n%x", salt, mac.Sum(nil), ciphertext)), lineWidth) {
		out = append(append(out, line...), '\n')
	}
	return out, nil
}
