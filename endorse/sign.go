package endorse

import (
	"crypto/ed25519"
	"fmt"
)

// domain precedes every signed statement. The key is also a libp2p identity, and nothing
// that it signs there starts like this.
const domain = "witan record\x00"

// Sign makes a record. community is zero for a first charter, and only then. Sign
// refuses whatever [Parse] would, with the same errors. Equal arguments give equal bytes.
func Sign(key ed25519.PrivateKey, community ID, at Time, body Body) (Verified, error) {
	if body == nil {
		return Verified{}, fmt.Errorf("%w: it has no body", ErrMalformed)
	}
	if offer, ok := body.(Offer); ok && offer.Claim.Community != community {
		return Verified{}, fmt.Errorf("%w: the claim is for %q, not %q", ErrCommunity, offer.Claim.Community, community)
	}
	header := make(encoder, 0, 256).array(5).int(Format).int(int64(body.kind())).id(community).int(int64(at))
	return seal(key, body.appendTo(header))
}

// Cosign makes another steward's record of the same charter. A steward must sign at most
// one child of each charter; that is for the caller to check.
func Cosign(key ed25519.PrivateKey, charter Record) (Verified, error) {
	if charter.Kind() != KindCharter {
		return Verified{}, fmt.Errorf("%w: only a charter is cosigned, and this is a record of kind %s", ErrMalformed, charter.Kind())
	}
	return seal(key, charter.statement())
}

func seal(key ed25519.PrivateKey, statement []byte) (Verified, error) {
	if len(key) != ed25519.PrivateKeySize {
		return Verified{}, fmt.Errorf("%w: a private key has %d bytes, not %d", ErrKey, ed25519.PrivateKeySize, len(key))
	}
	author := KeyOf(key)
	signature := ed25519.Sign(key, appendSigned(nil, statement))
	wire := append(make(encoder, 0, 1+len(statement)+sealSize).array(3), statement...)
	r, err := Parse(wire.bytes(author[:]).bytes(signature))
	return Verified{r}, err
}

// appendSigned appends the message that a statement's signature covers.
func appendSigned(message, statement []byte) []byte {
	return append(append(message, domain...), statement...)
}
