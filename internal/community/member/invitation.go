package member

import (
	"bytes"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode"

	"github.com/multiformats/go-multiaddr"

	"github.com/witan/witan/endorse"
)

const (
	invitationPrefix  = "witan"
	invitationVersion = "1"
	checksumSize      = 6
)

// Letters and digits alone, so that a double click selects a whole invitation
// and no shell or chat program alters it.
var invitationAlphabet = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// ticket is the fixed-size start of an invitation, in its order on the wire.
type ticket struct {
	Community endorse.ID
	Charter   endorse.ID // the steward's at the time: it tells a newcomer which chain to adopt
	Steward   endorse.Key
	Secret    [16]byte
	Expires   endorse.Time
}

// invitation is all that a newcomer needs to find a steward and be admitted.
type invitation struct {
	ticket
	Addresses []multiaddr.Multiaddr
}

func (inv invitation) String() string {
	payload, _ := binary.Append(nil, binary.BigEndian, inv.ticket) // fails only on types of no fixed size
	for _, address := range inv.Addresses {
		payload = binary.BigEndian.AppendUint16(payload, uint16(len(address.Bytes())))
		payload = append(payload, address.Bytes()...)
	}
	return invitationPrefix + invitationVersion + invitationAlphabet.EncodeToString(append(payload, checksum(payload)...))
}

func checksum(payload []byte) []byte {
	sum := sha256.Sum256(append([]byte(invitationPrefix+invitationVersion), payload...))
	return sum[:checksumSize]
}

// parseInvitation reads an invitation as it was pasted or saved. Its errors
// wrap ErrBadInvitation and never quote text, which may hold the secret.
func parseInvitation(text string) (invitation, error) {
	bad := func(why string) (invitation, error) {
		return invitation{}, fmt.Errorf("%w: %s", ErrBadInvitation, why)
	}
	if len(text) > MaxInvitation {
		return bad(fmt.Sprintf("it is over %d KiB long", MaxInvitation>>10))
	}
	text = unwrap(text)
	if text == "" {
		return bad("it is empty")
	}
	rest, ok := strings.CutPrefix(text, invitationPrefix)
	if !ok {
		return bad(fmt.Sprintf("it does not start with %q", invitationPrefix+invitationVersion))
	}
	if rest, ok = strings.CutPrefix(rest, invitationVersion); !ok {
		return bad("it is mistyped, or was made by a newer release")
	}
	raw, err := invitationAlphabet.DecodeString(rest)
	end := len(raw) - checksumSize
	if err != nil || end < 0 || !bytes.Equal(raw[end:], checksum(raw[:end])) {
		return bad("its checksum does not match, so it is mistyped or cut short")
	}
	inv, ok := decodeInvitation(raw[:end])
	if !ok || inv.String() != text {
		return bad("it is mistyped or damaged")
	}
	return inv, nil
}

func decodeInvitation(payload []byte) (inv invitation, ok bool) {
	n, err := binary.Decode(payload, binary.BigEndian, &inv.ticket)
	if err != nil {
		return inv, false
	}
	for rest := payload[n:]; len(rest) > 0; {
		if len(rest) < 2 || len(inv.Addresses) == maxAddresses {
			return inv, false
		}
		end := 2 + int(binary.BigEndian.Uint16(rest))
		if end > len(rest) {
			return inv, false
		}
		address, err := multiaddr.NewMultiaddrBytes(rest[2:end])
		if err != nil {
			return inv, false
		}
		inv.Addresses, rest = append(inv.Addresses, address), rest[end:]
	}
	return inv, true
}

// unwrap undoes what mail, chat and editors do to a long word: line breaks,
// quotes, capitals, byte order marks, and the zero bytes of UTF-16.
func unwrap(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark) || strings.ContainsRune("\x00\ufffd`<>", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, text)
}
