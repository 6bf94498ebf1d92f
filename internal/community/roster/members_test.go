package roster_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
)

func TestCreatorIsAVoterUntilAnAdmissionSaysOtherwise(t *testing.T) {
	w := found(t, "a", "b")
	if diff := cmp.Diff(map[string]string{key("a").String(): ""}, w.Voters()); diff != "" {
		t.Error(diff)
	}
	if !w.MayConnect(key("b")) {
		t.Error("a steward who was never admitted cannot connect")
	}
	w.add(w.sign("a", endorse.Admission{Member: key("a"), Voter: "ops", Family: "people"}))
	if diff := cmp.Diff(map[string]string{"ops": "people"}, w.Voters()); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownAuthorsAreEarly(t *testing.T) {
	w := found(t, "a")
	verdict, admission := w.verdict("x"), w.sign("x", endorse.Admission{Member: key("x")})
	wantErr(t, "a stranger's verdict", w.Judge(verdict), roster.ErrEarly)
	if next, errs := w.With(admission); next != w.Roster || w.MayConnect(key("x")) {
		t.Error("a stranger admitted itself")
	} else {
		wantErr(t, "a stranger's admission", errs[0], roster.ErrEarly)
	}
	w.add(w.sign("a", endorse.Admission{Member: key("x")}))
	wantErr(t, "its verdict once admitted", w.Judge(verdict), nil)
	wantErr(t, "a mere member's admission", w.Judge(admission), roster.ErrEarly)
}

func TestOtherCommunitiesRecordsAreInvalid(t *testing.T) {
	w, other := found(t, "a"), found(t, "a", "b")
	wantErr(t, "a verdict", w.Judge(other.verdict("a")), roster.ErrInvalid)
	wantErr(t, "the zero record", w.Judge(endorse.Verified{}), roster.ErrInvalid)
	next, errs := roster.New(w.Community()).With(other.first, w.verdict("a"))
	wantErr(t, "a first charter", errs[0], roster.ErrInvalid)
	wantErr(t, "a verdict given to With", errs[1], roster.ErrInvalid)
	wantErr(t, "the roster", next.Usable(), roster.ErrEarly)
}

func TestRetirementKeepsEarlierRecordsAndRevocationNone(t *testing.T) {
	w := found(t, "a")
	w.add(w.sign("a", endorse.Admission{Member: key("x")}))
	heartbeat, early, late := w.sign("x", endorse.Heartbeat{}), w.verdict("x"), w.verdict("x")

	w.add(w.sign("a", endorse.Removal{Member: key("x"), Cutoff: late.Time()}))
	w.add(w.sign("a", endorse.Removal{Member: key("x"), Cutoff: late.Time() + 100}))
	wantErr(t, "before the earliest cut-off", w.Judge(early), nil)
	wantErr(t, "at the cut-off", w.Judge(late), roster.ErrExcluded)
	wantErr(t, "a heartbeat", w.Judge(heartbeat), roster.ErrExcluded)
	if m, _ := w.Member(key("x")); m.State != roster.Retired || !m.Counts(early.Time()) || m.Counts(late.Time()) {
		t.Errorf("retired member is %+v", m)
	}
	if w.MayConnect(key("x")) || len(w.Voters()) != 1 {
		t.Error("a retired member still takes part")
	}

	w.add(w.sign("a", endorse.Removal{Member: key("x")}))
	wantErr(t, "once revoked", w.Judge(early), roster.ErrExcluded)
	if m, _ := w.Member(key("x")); m.State != roster.Revoked || m.Counts(early.Time()) {
		t.Errorf("revoked member is %+v", m)
	}
}

func TestRemovalIsFinal(t *testing.T) {
	w := found(t, "a", "b")
	w.add(w.sign("a", endorse.Removal{Member: key("x")}))
	wantErr(t, "before its admission arrives", w.Judge(w.offer("x")), roster.ErrExcluded)
	w.add(w.sign("b", endorse.Admission{Member: key("x")}))
	wantErr(t, "after a later admission", w.Judge(w.offer("x")), roster.ErrExcluded)
	if w.MayConnect(key("x")) || !w.Removed(key("x")) {
		t.Error("a later admission undid a removal")
	}
}

func TestOnlyACharterEndsAStewardship(t *testing.T) {
	w := found(t, "a", "b")
	w.add(w.sign("b", endorse.Removal{Member: key("a")}))
	wantErr(t, "its verdict", w.Judge(w.verdict("a")), roster.ErrExcluded)
	wantErr(t, "its admission", w.Judge(w.sign("a", endorse.Admission{Member: key("x")})), nil)
	if !w.MayConnect(key("a")) {
		t.Error("a revoked steward cannot connect")
	}
}

func TestKeysOfOneVoterShareAVoteAndItsLatestFamily(t *testing.T) {
	w := found(t, "a")
	w.add(w.sign("a", endorse.Admission{Member: key("x"), Voter: "fleet", Family: "old"}),
		w.sign("a", endorse.Admission{Member: key("y"), Voter: "fleet", Family: "new"}),
		w.sign("a", endorse.Admission{Member: key("z"), Voter: "fleet"}),
		w.sign("a", endorse.Removal{Member: key("y")}))
	if diff := cmp.Diff(map[string]string{key("a").String(): "", "fleet": "new"}, w.Voters()); diff != "" {
		t.Error(diff)
	}
	if m, _ := w.Member(key("x")); m.Family != "new" {
		t.Errorf("a key's family is %q, unlike its voter's", m.Family)
	}
}

func TestHubsAndKeysUnderTwoVotersHaveNoVote(t *testing.T) {
	x := key("x")
	for name, admissions := range map[string][]endorse.Admission{
		"hub":                 {{Member: x, Hub: true}, {Member: x, Hub: true}},
		"two voters":          {{Member: x, Voter: "p"}, {Member: x, Voter: "q"}, {Member: x, Voter: "p"}},
		"its own and another": {{Member: x}, {Member: x, Voter: "q"}},
		"voter, then hub":     {{Member: x}, {Member: x, Hub: true}},
		"hub, then voter":     {{Member: x, Hub: true}, {Member: x}},
	} {
		w := found(t, "a")
		for _, a := range admissions {
			w.add(w.sign("a", a))
		}
		wantErr(t, name+": verdict", w.Judge(w.verdict("x")), roster.ErrExcluded)
		wantErr(t, name+": offer", w.Judge(w.offer("x")), nil)
		if m, _ := w.Member(x); m.Counts(1) || m.Hub != (name == "hub") || m.Conflict == m.Hub || len(w.Voters()) != 1 || !w.MayConnect(x) {
			t.Errorf("%s: member is %+v", name, m)
		}
	}
}
