package roster

import (
	"errors"
	"fmt"

	"github.com/witan/witan/endorse"
)

// Every error from [Roster.Judge] wraps exactly one of these.
var (
	// ErrEarly means that something the record rests on has not arrived. Nobody is to
	// blame, and the record may be valid later.
	ErrEarly = errors.New("cannot judge yet")
	// ErrExcluded means that the record is outside the set under this roster. Its
	// sender is not to blame: it may not have heard of a removal or an amendment.
	ErrExcluded = errors.New("does not count")
	// ErrInvalid means that no roster could hold the record, so no honest peer sends it.
	ErrInvalid = errors.New("invalid record")
)

// Judge returns nil if v's author was entitled to sign it, whatever its kind.
//
// One exception is for the store to make: an offer that is [ErrExcluded] stays in the set
// while a verdict that counts names its claim.
func (r *Roster) Judge(v endorse.Verified) error {
	if v.Kind() == 0 || v.Community() != r.community {
		return fmt.Errorf("%w: %w", ErrInvalid, endorse.ErrCommunity)
	}
	switch v.Kind() {
	case endorse.KindCharter:
		return r.chain.judge(v)
	case endorse.KindAdmission, endorse.KindRemoval:
		return r.chain.authorize(v)
	}
	m, admitted := r.members[v.Author()]
	cutoff, removed := r.cutoffs[v.Author()]
	switch {
	case removed && cutoff == 0:
		return fmt.Errorf("%w: %s was revoked", ErrExcluded, v.Author())
	case removed && (v.Time() >= cutoff || v.Kind() == endorse.KindHeartbeat):
		return fmt.Errorf("%w: %s retired at %s", ErrExcluded, v.Author(), cutoff)
	case !admitted:
		return fmt.Errorf("%w: no admission of %s has arrived", ErrEarly, v.Author())
	case v.Kind() != endorse.KindVerdict:
		return nil
	case m.Conflict:
		return fmt.Errorf("%w: %s was admitted under two voters, so it has no vote; admit a new key", ErrExcluded, v.Author())
	case m.Hub:
		return fmt.Errorf("%w: %s is a hub, which has no vote", ErrExcluded, v.Author())
	}
	return nil
}
