package home

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"strings"

	"github.com/witan/witan/internal/hint"
)

const tokenPrefix = "witan_owner_"

func newKey() ed25519.PrivateKey {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return ed25519.NewKeyFromSeed(seed)
}

// The key is PKCS #8 in PEM, which openssl reads.
func encodeKey(key ed25519.PrivateKey) ([]byte, error) {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), err
}

func (d Dir) writeKey(key ed25519.PrivateKey) error {
	text, err := encodeKey(key)
	if err != nil {
		return err
	}
	return d.WriteFile(KeyFile, text)
}

func (d Dir) readKey() (ed25519.PrivateKey, error) {
	text, err := os.ReadFile(d.Path(KeyFile))
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s does not hold an Ed25519 key", d.Path(KeyFile))
}

func newToken() string { return tokenPrefix + rand.Text() }

// OwnerToken reads the owner's credential.
func (d Dir) OwnerToken() (string, error) {
	text, err := os.ReadFile(d.Path(TokenFile))
	if err != nil {
		return "", fmt.Errorf("read the owner's token: %w", err)
	}
	token := strings.TrimSpace(string(text))
	if !strings.HasPrefix(token, tokenPrefix) || len(token) < len(newToken()) {
		return "", hint.With(fmt.Errorf("%s does not hold an owner's token", d.Path(TokenFile)),
			"stop the peer and delete that file: a new token is then made")
	}
	return token, nil
}

// ensureToken replaces a missing token, which loses nothing.
func (d Dir) ensureToken() (string, error) {
	if !d.has(TokenFile) {
		if err := d.WriteFile(TokenFile, []byte(newToken()+"\n")); err != nil {
			return "", err
		}
	}
	return d.OwnerToken()
}
