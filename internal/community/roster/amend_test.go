package roster_test

import (
	"slices"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/quorum"
)

func (w *world) amend(signer string, n int, stewards ...string) (endorse.Verified, error) {
	w.now++
	return w.Amend(secret(signer), w.now, margin(n), keys(stewards...))
}

func TestAmendmentNeedsAMajorityOfTheOldStewards(t *testing.T) {
	w := found(t, "a", "b", "c", "d")
	proposed := w.must(w.amend("a", 5, "a", "x", "y"))
	w.add(proposed, proposed)
	w.add(w.must(w.Approve(secret("b"), proposed.CharterID())))
	_, errs := w.With(w.cosign("x", proposed))
	wantErr(t, "a new steward's signature", errs[0], roster.ErrInvalid)
	if p := w.Proposals(); w.Rule().Quorum != 3 || len(p) != 1 || p[0].Needed != 3 || !p[0].SignedBy(key("b")) || p[0].SignedBy(key("c")) {
		t.Fatalf("half of the stewards gave rule %v and proposals %v", w.Rule(), p)
	}
	w.add(w.must(w.amend("c", 5, "y", "x", "a"))) // the same amendment, asked for afresh
	if w.Rule().Quorum != 5 || w.CharterID() != proposed.CharterID() || len(w.Proposals()) != 0 || w.IsSteward(key("b")) || !w.IsSteward(key("x")) {
		t.Errorf("a majority gave rule %v", w.Rule())
	}
	_, err := w.amend("b", 4, "b")
	wantErr(t, "a dropped steward amends", err, roster.ErrNotSteward)
	_, err = w.Approve(secret("a"), proposed.CharterID())
	wantErr(t, "approving it again", err, roster.ErrNoProposal)
}

func TestChildBeforeItsParentIsEarly(t *testing.T) {
	w := found(t, "a")
	behind := w.Roster
	second := w.sign("a", w.child(4))
	w.add(second)
	third := w.sign("a", w.child(5))
	_, errs := behind.With(third)
	wantErr(t, "alone", errs[0], roster.ErrEarly)
	if next, _ := behind.With(third, second); next.Rule().Quorum != 5 || behind.Rule().Quorum != 3 {
		t.Errorf("together: rule %v, and the old snapshot has %v", next.Rule(), behind.Rule())
	}
}

func TestImpossibleChartersAreRefusedWithTheReason(t *testing.T) {
	w := found(t, "a")
	impossible := w.child(1) // f = N
	next, errs := w.With(w.sign("a", impossible))
	wantErr(t, "an amendment", errs[0], quorum.ErrImpossible)
	wantErr(t, "an amendment", errs[0], roster.ErrInvalid)
	if next != w.Roster {
		t.Error("it changed the roster")
	}
	_, err := w.amend("a", 1, "a")
	wantErr(t, "signing one", err, quorum.ErrImpossible)

	impossible.Parent = endorse.ID{}
	first := w.must(endorse.Sign(secret("a"), endorse.ID{}, 1, impossible))
	_, errs = roster.New(first.Community()).With(first)
	wantErr(t, "a first charter", errs[0], quorum.ErrImpossible)
}

func TestOnlyTheCreatorSignsTheFirstCharter(t *testing.T) {
	w := found(t, "a", "b")
	next, errs := roster.New(w.Community()).With(w.cosign("b", w.first))
	wantErr(t, "another's signature", errs[0], roster.ErrInvalid)
	wantErr(t, "the roster", next.Usable(), roster.ErrEarly)
}

func TestUnknownFormatIsAdoptedAndSaysToUpgrade(t *testing.T) {
	w := found(t, "a")
	later := w.child(4)
	later.Format, later.Rule.Name = endorse.Format+1, "yet to be invented"
	w.add(w.sign("a", later))
	wantErr(t, "Usable", w.Usable(), endorse.ErrFormat)
	if w.Rule() != margin(3) {
		t.Errorf("rule is %v, want the last one understood", w.Rule())
	}
	_, err := w.amend("a", 4, "a")
	wantErr(t, "amending it", err, endorse.ErrFormat)
}

func TestDroppedStewardsRecordsStandOnlyIfListed(t *testing.T) {
	w := found(t, "a", "b", "c")
	w.add(w.sign("c", endorse.Admission{Member: key("x")}), w.sign("c", endorse.Admission{Member: key("y")}), w.sign("c", endorse.Removal{Member: key("y")}))
	drop := w.must(w.amend("a", 3, "a", "b"))
	unlisted := w.sign("c", endorse.Admission{Member: key("z")})
	w.add(unlisted, drop)
	before := w.Roster
	w.add(w.must(w.Approve(secret("b"), drop.CharterID())))

	if !w.MayConnect(key("x")) || w.MayConnect(key("y")) {
		t.Error("a listed record no longer counts")
	}
	if !before.MayConnect(key("z")) || w.MayConnect(key("z")) || w.MayConnect(key("c")) {
		t.Error("an unlisted admission still counts")
	}
	wantErr(t, "the unlisted admission", w.Judge(unlisted), roster.ErrExcluded)
	if added, dropped := w.Diff(before); len(added) != 1 || len(dropped) != 1 || dropped[0].ID() != unlisted.ID() {
		t.Errorf("the set gained %d records and lost %d", len(added), len(dropped))
	}
}

func TestAPeerKeepsItsChainAndReportsARival(t *testing.T) {
	start := found(t, "a")
	children := []endorse.Verified{start.sign("a", start.child(4)), start.sign("a", start.child(5))}
	for i, seen := range children { // both ways, so that the order of ids cannot explain it
		rival := children[1-i]
		w := found(t, "a")
		w.add(seen)
		w.add(rival)
		restarted, err := roster.Restore(w.Community(), w.CharterID(), w.Records())
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range []*roster.Roster{w.Roster, restarted} {
			if rivals := r.Rivals(); r.CharterID() != seen.CharterID() || len(rivals) != 1 || rivals[0].ID != rival.CharterID() || r.Adopted(rival.CharterID()) {
				t.Errorf("follows %v, with %d rivals", r.Rule(), len(rivals))
			}
		}
	}
	_, err := roster.Restore(start.Community(), children[0].CharterID(), []endorse.Verified{start.first, children[1]})
	wantErr(t, "records that lead elsewhere than the invitation", err, roster.ErrEarly)
}

func TestADroppedStewardCannotGrowTheSet(t *testing.T) {
	w := found(t, "a")
	stale := w.child(4)
	w.add(w.must(w.amend("a", 3, "b")))
	for range 50 {
		w.add(w.sign("a", stale))
	}
	if n := len(w.Records()); n != 4 || len(w.Rivals()) == 0 {
		t.Errorf("the set has %d records and %d rivals, want two charters and two pieces of evidence", n, len(w.Rivals()))
	}
}

func TestAStewardSignsOneChildUnlessAllAreSplit(t *testing.T) {
	names := []string{"a", "b", "c"}
	w := found(t, names...)
	w.add(w.must(w.amend("a", 4, names...)))
	w.add(w.must(w.amend("b", 5, names...)))
	_, err := w.amend("a", 7, names...)
	wantErr(t, "a second amendment", err, roster.ErrAlreadySigned)
	for _, name := range names[:2] {
		other := slices.IndexFunc(w.Proposals(), func(p roster.Proposal) bool { return !p.SignedBy(key(name)) })
		_, err = w.Approve(secret(name), w.Proposals()[other].ID)
		wantErr(t, "another's, while a third could still decide", err, roster.ErrAlreadySigned)
	}

	w.add(w.must(w.amend("c", 6, names...)))
	lowest := w.Proposals()[0].ID
	var approvals []endorse.Verified // everyone tries everything at once
	for _, name := range names {
		for _, p := range w.Proposals() {
			if v, err := w.Approve(secret(name), p.ID); err == nil {
				approvals = append(approvals, v)
			}
		}
	}
	if w.add(approvals...); w.CharterID() != lowest || len(w.Rivals()) != 0 {
		t.Errorf("split stewards reached %v, with %d rivals", w.Rule(), len(w.Rivals()))
	}
}
