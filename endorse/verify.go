package endorse

import (
	"fmt"

	"github.com/witan/witan/endorse/internal/zip215"
)

// A Verified is a record whose signature holds. It has all the methods of [Record].
// Code that accepts only a Verified cannot forget the check.
type Verified struct{ record }

type record = Record // so that other packages cannot set the field

// Record returns v as a plain record.
func (v Verified) Record() Record { return v.record }

// ReloadVerified parses bytes that were verified before the caller stored them, and does
// not check the signature again. Use it only on a peer's own disk, never on input.
func ReloadVerified(stored []byte) (Verified, error) {
	r, err := Parse(stored)
	return Verified{r}, err
}

// Verify checks that r was made for community and signed by its author, under the
// cofactored rule of ZIP-215 and with a key that passes [Key.Check]. Errors wrap
// [ErrCommunity], [ErrSignature] or, for the zero Record, [ErrMalformed]. All are final.
func Verify(r Record, community ID) (Verified, error) {
	if err := r.checkCommunity(community); err != nil {
		return Verified{}, err
	}
	if !zip215.Verify(r.signed()) {
		return Verified{}, r.errSignature()
	}
	return Verified{r}, nil
}

// A Verifier checks many records at once, two or three times as fast as [Verify] and
// with the same results. The zero value is ready, and safe for concurrent use.
type Verifier struct {
	_ [0]func() // not comparable, so that a later release may give it state
}

// Verify checks each record on the calling goroutine. Both results are as long as
// records: verified[i] is set where errs[i] is nil. A bad record fails only itself.
func (v *Verifier) Verify(records []Record, community ID) (verified []Verified, errs []error) {
	verified, errs = make([]Verified, len(records)), make([]error, len(records))
	batch := make([]zip215.Signed, 0, len(records))
	for i, r := range records {
		if errs[i] = r.checkCommunity(community); errs[i] == nil {
			batch = append(batch, r.signed())
		}
	}
	valid := zip215.VerifyEach(batch)
	for i, r := range records {
		if errs[i] != nil {
			continue
		}
		if valid[0] {
			verified[i] = Verified{r}
		} else {
			errs[i] = r.errSignature()
		}
		valid = valid[1:]
	}
	return verified, errs
}

func (r Record) signed() zip215.Signed {
	return zip215.Signed{Key: r.author, Message: appendSigned(nil, r.statement()), Signature: r.signature()}
}

func (r Record) checkCommunity(community ID) error {
	if r.body == nil {
		return fmt.Errorf("%w: it is empty", ErrMalformed)
	}
	if r.community != community {
		return fmt.Errorf("%w, %s", ErrCommunity, r.community)
	}
	return nil
}

func (r Record) errSignature() error {
	return fmt.Errorf("%w: %s did not sign this %s", ErrSignature, r.author, r.Kind())
}
