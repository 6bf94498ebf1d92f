package roster_test

import (
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/quorum"
)

func secret(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

func key(name string) endorse.Key { return endorse.KeyOf(secret(name)) }

func keys(names ...string) (all []endorse.Key) {
	for _, name := range names {
		all = append(all, key(name))
	}
	return all
}

func margin(n int) quorum.Params {
	return quorum.Params{Rule: quorum.Margin, Quorum: n, Weight: 1, Evict: 2, Hostile: 1}
}

// A world is one peer's roster, and a clock that ticks with each signature.
type world struct {
	*roster.Roster
	t     testing.TB
	now   endorse.Time
	first endorse.Verified
}

// found makes a community whose creator is the first of stewards.
func found(t testing.TB, stewards ...string) *world {
	w := &world{Roster: roster.New(endorse.ID{}), t: t}
	w.first = w.sign(stewards[0], endorse.Charter{Format: endorse.Format, Name: "test", Stewards: keys(stewards...), Rule: roster.RuleOf(margin(3))})
	w.Roster = roster.New(w.first.Community())
	w.add(w.first)
	return w
}

func (w *world) must(v endorse.Verified, err error) endorse.Verified {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("signing: %v", err)
	}
	return v
}

func (w *world) sign(signer string, body endorse.Body) endorse.Verified {
	w.t.Helper()
	w.now++
	return w.must(endorse.Sign(secret(signer), w.Community(), w.now, body))
}

func (w *world) cosign(signer string, charter endorse.Verified) endorse.Verified {
	return w.must(endorse.Cosign(secret(signer), charter.Record()))
}

func (w *world) add(records ...endorse.Verified) {
	w.t.Helper()
	next, errs := w.With(records...)
	if err := errors.Join(errs...); err != nil {
		w.t.Fatalf("adding: %v", err)
	}
	w.Roster = next
}

// child is an unsigned amendment of the current charter that changes only the quorum.
func (w *world) child(n int) endorse.Charter {
	c := w.Charter()
	c.Parent, c.Rule, c.Standing = w.CharterID(), roster.RuleOf(margin(n)), nil
	return c
}

func (w *world) verdict(signer string) endorse.Verified {
	return w.sign(signer, endorse.Verdict{Claim: endorse.ID{1}, Kind: endorse.Accept})
}

func (w *world) offer(signer string) endorse.Verified {
	return w.sign(signer, endorse.Offer{Claim: endorse.Claim{Community: w.Community(), Use: "read"}})
}

func wantErr(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
