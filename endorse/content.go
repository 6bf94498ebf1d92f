package endorse

import "fmt"

// CheckContent returns an error that wraps [ErrContent] unless r offers exactly content,
// and content is within [MaxContent]. Content is outside the signature, so a peer can
// erase it and keep the record.
func (r Record) CheckContent(content []byte) error {
	offer, ok := r.body.(Offer)
	switch {
	case !ok:
		return fmt.Errorf("%w: only an offer has any, and this is a record of kind %s", ErrContent, r.Kind())
	case len(content) > MaxContent:
		return fmt.Errorf("%w: it has %d bytes, and the limit is %d; share it in parts", ErrContent, len(content), MaxContent)
	case ContentIDOf(content) != offer.Claim.Content:
		return fmt.Errorf("%w: it is not what the offer names", ErrContent)
	}
	return nil
}
