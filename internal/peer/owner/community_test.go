package owner

import (
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/quorum"
)

func TestLeavingServesNoClaimAndBringsBackNoDisputedText(t *testing.T) {
	n := newNode(t)
	o := given(As(n, decide.Owner))
	given(o.CreateCommunity("test", quorum.Change{Quorum: new(1), Hostile: new(0)}, member.Seat{}, member.Reviewers{}))
	claims := map[string]string{}
	for _, text := range []string{"refunds are disputed", "refunds are sound"} {
		given(o.gate().ConfirmBatch("read", given(o.gate().Import("manual", "", []gate.Piece{{Text: text}})).Blocks[0]))
		claims[text] = given(o.Share(ShareRequest{Text: text})).ID
	}
	given(o.Share(ShareRequest{Text: "refunds are only a claim"}))
	given(o.Dispute(claims["refunds are disputed"], ""))

	planned, left := given(o.PreviewLeave()), given(o.Leave(t.Context()))
	hits := given(n.Gate.Search(t.Context(), gate.Query{Text: "refunds"}))
	if len(hits) != 1 || hits[0].Text != "refunds are sound" || len(left.Superseded) != 1 || !slices.Equal(planned.Superseded, left.Superseded) {
		t.Fatalf("after %+v, search finds %+v", left, hits)
	}
}

func TestCreateAndDoctorWarnOfOneStewardAndOfLessonsThatStay(t *testing.T) {
	n := newNode(t)
	o := given(As(n, decide.Owner))
	created := given(o.CreateCommunity("test", quorum.Change{}, member.Seat{}, member.Reviewers{})).Warnings
	doctorSays := func(words string) bool {
		return slices.ContainsFunc(o.Diagnose(t.Context()).Findings, func(f Finding) bool { return f.Level == Warning && strings.Contains(f.Detail, words) })
	}
	for _, words := range []string{"one steward", "no namespace is shared"} {
		if !strings.Contains(strings.Join(created, ""), words) || !doctorSays(words) {
			t.Errorf("nothing says %q: %q", words, created)
		}
	}
	if given(0, n.Home.Config.Set("community.namespaces", "default")); doctorSays("no namespace is shared") {
		t.Error("the warning outlasts its cause")
	}
}
