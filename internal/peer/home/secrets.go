package home

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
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

func (f folder) writeKey(key ed25519.PrivateKey) error {
	text, err := encodeKey(key)
	if err != nil {
		return err
	}
	return f.write(KeyFile, text)
}

func (f folder) readKey() (ed25519.PrivateKey, error) {
	text, err := f.read(KeyFile)
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(text); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s does not hold an Ed25519 key", f.Path(KeyFile))
}

// ownKey ties a store to its key, since a damaged key is often another valid one.
const ownKey kv.Table[ed25519.PublicKey] = "home.key" // one row

func (f folder) checkKey(key ed25519.PrivateKey, store *kv.DB) error {
	var own ed25519.PublicKey
	err := store.Space(kv.Node).View(func(tx *kv.Tx) error {
		own, _ = ownKey.Get(tx, nil)
		return nil
	})
	if err == nil && !own.Equal(key.Public()) {
		return f.incomplete(fmt.Errorf("%s is damaged, or another peer's: it is not the key of this store", f.Path(KeyFile)))
	}
	return f.explain(err)
}

func newToken() string { return tokenPrefix + rand.Text() }

// OwnerToken reads the owner's credential.
func (d Dir) OwnerToken() (string, error) { return d.folder().readToken() }

func (f folder) readToken() (string, error) {
	text, err := f.read(TokenFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = hint.With(err, "restart the peer: a new token is then made")
	}
	if err != nil {
		return "", fmt.Errorf("read the owner's token: %w", err)
	}
	token := strings.TrimSpace(string(text))
	if !strings.HasPrefix(token, tokenPrefix) || len(token) < len(newToken()) || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", hint.With(fmt.Errorf("%s does not hold an owner's token", f.Path(TokenFile)),
			"stop the peer and delete that file: a new token is then made")
	}
	return token, nil
}

// ensureToken replaces a missing token, which loses nothing.
func (f folder) ensureToken() (string, error) {
	if !f.has(TokenFile) {
		if err := f.write(TokenFile, []byte(newToken()+"\n")); err != nil {
			return "", hint.With(err, checkDisk)
		}
	}
	return f.readToken()
}
