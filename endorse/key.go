package endorse

import (
	"bytes"
	"crypto/ed25519"
	"fmt"

	"github.com/multiformats/go-multihash"

	"github.com/witan/witan/endorse/internal/zip215"
)

// A Key is a member's Ed25519 public key. It is written as its libp2p peer id.
type Key [ed25519.PublicKeySize]byte

// peerIDPrefix is an identity multihash's header, then that of libp2p's Ed25519 key message.
const peerIDPrefix = "\x00\x24\x08\x01\x12\x20"

// KeyOf returns the public half of private, which must be a whole Ed25519 private key.
func KeyOf(private ed25519.PrivateKey) Key { return Key(private[ed25519.SeedSize:]) }

// ParseKey reads what [Key.String] wrote. It does not call [Key.Check].
func ParseKey(s string) (Key, error) {
	const textLen = 52
	if len(s) == textLen {
		hash, err := multihash.FromB58String(s)
		if key, ok := bytes.CutPrefix(hash, []byte(peerIDPrefix)); err == nil && ok && len(key) == len(Key{}) {
			return Key(key), nil
		}
	}
	return Key{}, fmt.Errorf("%w %.80q: want %d characters that start with 12D3KooW", ErrKey, s, textLen)
}

// Check returns an error that wraps [ErrKey] unless k is the canonical encoding of a
// point of large order. Anyone can sign under a key of small order.
func (k Key) Check() error {
	if err := zip215.CheckKey(k); err != nil {
		return fmt.Errorf("%w %s: %w", ErrKey, k, err)
	}
	return nil
}

// Compare orders keys by their bytes.
func (k Key) Compare(other Key) int { return bytes.Compare(k[:], other[:]) }

func (k Key) String() string {
	return append(multihash.Multihash(peerIDPrefix), k[:]...).B58String()
}

// MarshalText implements [encoding.TextMarshaler].
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Key) UnmarshalText(text []byte) (err error) {
	*k, err = ParseKey(string(text))
	return err
}
