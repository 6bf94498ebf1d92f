package endorse

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/ipfs/go-cid"
)

// UseRead is the use that lets a planner see content.
const UseRead = "read"

// A Claim says that exact content can be trusted for one use. It is the unit of voting.
type Claim struct {
	Community ID
	Content   ContentID
	Use       string // see [CheckUse]
	Expires   Time   // zero: never
	Replaces  ID     // a claim's id, or zero
}

// ID names the claim. It does not depend on who offers it, or when, so a verdict can be
// signed before any offer exists.
func (c Claim) ID() ID {
	return sha256.Sum256(c.appendTerms(make(encoder, 0, 256).array(5).id(c.Community)))
}

func (c Claim) appendTerms(e encoder) encoder {
	return e.link(cid.Raw, c.Content).text(c.Use).int(int64(c.Expires)).id(c.Replaces)
}

// CheckUse returns an error that wraps [ErrUse] unless use is "read" or "tool:NAME.PATH".
// PATH is the keys down to one leaf of the tool's arguments, joined by dots. NAME and
// each key match [A-Za-z0-9_-]{1,64}.
func CheckUse(use string) error {
	if use == UseRead {
		return nil
	}
	if len(use) > MaxUse {
		return fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrUse, len(use), MaxUse)
	}
	path, ok := strings.CutPrefix(use, "tool:")
	if !ok || !strings.Contains(path, ".") {
		return fmt.Errorf("%w %q: want read or tool:NAME.PATH, such as tool:send_email.to", ErrUse, use)
	}
	for part := range strings.SplitSeq(path, ".") {
		if part == "" || len(part) > maxUsePart || strings.ContainsFunc(part, outsideUse) {
			return fmt.Errorf("%w %q: each part must be 1 to %d of A-Z, a-z, 0-9, _ and -", ErrUse, use, maxUsePart)
		}
	}
	return nil
}

func outsideUse(r rune) bool {
	allowed := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
	return !allowed
}
