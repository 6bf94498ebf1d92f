package roster

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// Errors from [Roster.Amend] and [Roster.Approve] wrap these, among others.
var (
	ErrNotSteward    = errors.New("only a steward can do this")
	ErrNoProposal    = errors.New("no such amendment is waiting")
	ErrAlreadySigned = errors.New("this steward has already signed an amendment of the current charter")
)

// A Proposal is a charter with the signatures that it has gathered.
type Proposal struct {
	endorse.Charter
	ID         endorse.ID
	Time       endorse.Time
	Signatures []endorse.Verified // one for each signer; never empty
	Needed     int                // a majority of its parent's stewards
}

// SignedBy reports whether steward has signed p.
func (p Proposal) SignedBy(steward endorse.Key) bool {
	return slices.ContainsFunc(p.Signatures, func(v endorse.Verified) bool { return v.Author() == steward })
}

func (p Proposal) passed() bool { return len(p.Signatures) >= p.Needed }

// Proposals returns the amendments of the current charter that lack a majority, by id.
func (r *Roster) Proposals() []Proposal { return r.chain.head().children }

// Rivals returns charters that have a majority although this peer adopted another child of
// the same parent. Each proves that a steward signed twice, and that other peers may follow
// a different charter. Only people can mend that.
func (r *Roster) Rivals() (rivals []Proposal) {
	for _, l := range r.chain {
		for _, child := range l.children {
			if child.passed() {
				rivals = append(rivals, child)
			}
		}
	}
	return rivals
}

// Amend signs a child of the current charter with this rule and these stewards. Every
// record here by a steward whom it drops is listed as standing. If the same amendment is
// already waiting, Amend approves that one, so that stewards who agree do not split their vote.
//
// The caller must store the result, and add it to its roster, before it signs anything else.
func (r *Roster) Amend(key ed25519.PrivateKey, at endorse.Time, rule quorum.Params, stewards []endorse.Key) (endorse.Verified, error) {
	if err := errors.Join(r.Usable(), rule.Validate()); err != nil {
		return endorse.Verified{}, err
	}
	child := r.Charter()
	child.Parent, child.Rule, child.Standing = r.CharterID(), RuleOf(rule), nil
	child.Stewards = slices.SortedFunc(slices.Values(stewards), endorse.Key.Compare)
	for id, v := range r.changes {
		if r.IsSteward(v.Author()) && !slices.Contains(stewards, v.Author()) {
			child.Standing = append(child.Standing, id)
		}
	}
	slices.SortFunc(child.Standing, endorse.ID.Compare)
	for _, p := range r.Proposals() {
		if reflect.DeepEqual(p.Charter, child) {
			return r.Approve(key, p.ID)
		}
	}
	if err := r.maySign(endorse.KeyOf(key), endorse.ID{}); err != nil {
		return endorse.Verified{}, err
	}
	return endorse.Sign(key, r.community, at, child)
}

// Approve adds a steward's signature to one of [Roster.Proposals]. The caller has the same
// duty as with [Roster.Amend].
func (r *Roster) Approve(key ed25519.PrivateKey, proposal endorse.ID) (endorse.Verified, error) {
	i := slices.IndexFunc(r.Proposals(), func(p Proposal) bool { return p.ID == proposal })
	if i < 0 {
		return endorse.Verified{}, fmt.Errorf("%w: %s", ErrNoProposal, proposal)
	}
	p := r.Proposals()[i]
	if err := errors.Join(CheckCharter(p.Charter), r.maySign(endorse.KeyOf(key), proposal)); err != nil {
		return endorse.Verified{}, err
	}
	return endorse.Cosign(key, p.Signatures[0].Record())
}

// maySign keeps two children of one charter from both passing: a steward signs one.
//
// That alone would freeze the charter for good once the stewards split their vote. So when
// all have signed and none has passed, each may also sign the child with the lowest id.
// By then no other child can gain a signature, and everyone agrees which is lowest.
func (r *Roster) maySign(steward endorse.Key, child endorse.ID) error {
	if !r.IsSteward(steward) {
		return ErrNotSteward
	}
	proposals, signed := r.Proposals(), map[endorse.Key]endorse.ID{}
	for _, p := range slices.Backward(proposals) {
		for _, v := range p.Signatures {
			signed[v.Author()] = p.ID
		}
	}
	earlier, ok := signed[steward]
	switch {
	case !ok || earlier == child:
		return nil
	case len(signed) < len(r.Charter().Stewards):
		return fmt.Errorf("%w, %s; wait for the other stewards to sign", ErrAlreadySigned, earlier)
	case child != proposals[0].ID:
		return fmt.Errorf("%w, and the stewards are split; approve %s, then amend that", ErrAlreadySigned, proposals[0].ID)
	}
	return nil
}
