package shared

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

// correct confirms a replacement, or with a zero id a first version.
func (p *peer) correct(old endorse.ID, text string) endorse.ID {
	p.t.Helper()
	return p.confirm(p.replace(old, text), text)
}

func named(text string) string { return document.Part{Name: "hr/leave.md", Text: text}.String() }

func TestTheOldVersionIsServedUntilTheNewIsReleased(t *testing.T) {
	p, first := released(t)
	second := p.correct(first, "refunds take four days")
	third := p.correct(second, "refunds take three days")
	p.wantGuard(first, "")
	p.wantGuard(second, GuardReplaced)
	p.wantGuard(third, GuardSettle)
	p.settle()
	p.wantGuard(first, GuardReplaced)
	p.wantGuard(third, "")

	// Confirmed again after a dispute, the new one must settle again, and the old one stays away.
	p.store(p.verdicts(third, endorse.Dispute, 4)...)
	p.store(p.verdicts(third, endorse.Accept, 5)...)
	p.wantGuard(third, GuardSettle)
	p.wantGuard(first, GuardReplaced)
}

func TestCatchingUpNeverServesAnOldVersion(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	first := p.correct(endorse.ID{}, "refunds take five days")
	p.wait(DefaultGuards().Settle / 2)
	second := p.correct(first, "refunds take four days")
	p.wait(DefaultGuards().Settle / 2)
	p.hearFrom(1, 2)
	p.wantGuard(second, GuardSettle)
	p.wantGuard(first, GuardReplaced)
}

func TestARetractionHidesAtOnce(t *testing.T) {
	p, id := released(t)
	p.correct(id, "")
	p.wantGuard(id, GuardReplaced)
}

func TestRivalsAreWithheldUntilOneIsRetracted(t *testing.T) {
	for name, rivals := range map[string]func(*peer, endorse.ID) (endorse.ID, endorse.ID){
		"two corrections": func(p *peer, id endorse.ID) (endorse.ID, endorse.ID) {
			one := p.correct(id, "four days")
			p.settle()
			p.wantGuard(one, "")
			return one, p.correct(id, "six days")
		},
		"their descendants": func(p *peer, id endorse.ID) (endorse.ID, endorse.ID) {
			one := p.correct(p.correct(id, "four days"), "three days")
			return one, p.correct(p.correct(id, "six days"), "seven days")
		},
		"two first versions of a document": func(p *peer, _ endorse.ID) (endorse.ID, endorse.ID) {
			return p.correct(endorse.ID{}, named("four days")), p.correct(endorse.ID{}, named("six days"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, id := released(t)
			one, other := rivals(p, id)
			p.settle()
			p.wantGuard(one, GuardRival)
			p.wantGuard(other, GuardRival)
			if got := must(p.Claim(one)).Rivals; !slices.Equal(got, []endorse.ID{other}) {
				t.Fatalf("its rivals are %v", got)
			}
			retraction := p.correct(one, "")
			p.wantGuard(retraction, GuardRetraction)
			p.wantGuard(one, GuardReplaced)
			p.wantGuard(other, "")
		})
	}
}

func TestAnOfferKnowsItsRivalsButNotItsOwnChain(t *testing.T) {
	p, id := released(t)
	theirs, ours := p.replace(id, "six days"), p.replace(id, "four days")
	next := p.replace(ours.ID(), "three days")
	p.store(p.offer(1, theirs, "six days"), p.offer(2, ours, "four days"), p.offer(2, next, "three days"))
	for text, claim := range map[string]endorse.Claim{"four days": ours, "three days": next} {
		if got := must(p.WouldRival(claim, text)); !slices.Equal(got, []endorse.ID{theirs.ID()}) {
			t.Errorf("the rivals of %q are %v", text, got)
		}
	}
}

func TestAnUpgradeFindsDocumentsAndForks(t *testing.T) {
	p, id := released(t)
	claims := []endorse.ID{
		p.correct(id, "four days"), p.correct(id, "six days"),
		p.correct(endorse.ID{}, named("one week")), p.correct(endorse.ID{}, named("two weeks")),
	}
	p.settle()
	check(p.write(func(u *update) {
		for _, id := range claims {
			old := loadClaim(u.tx, id)
			row := old
			row.Forked, row.Document = false, nil
			u.saveOne(id, &old, &row)
		}
		namedTable.Delete(u.tx, kv.Key(nil))
	}))
	p.open()
	for _, id := range claims {
		p.wantGuard(id, GuardRival)
	}
}

// manual is a document in several parts, whose first and last rules have the given fee.
func manual(fee string) []document.Part {
	var b strings.Builder
	fmt.Fprintf(&b, "# Fees\n\n## First\n\nThe zebra fee is %s.\n\n", fee)
	for i := range 150 {
		fmt.Fprintf(&b, "## Rule %d\n\n%s\n\n", i, strings.Repeat("Nothing changes here. ", 40))
	}
	fmt.Fprintf(&b, "## Last\n\nThe zebra fee is still %s.\n", fee)
	return must(document.Split("hr/fees.md", b.String()))
}

func (p *peer) wantFees(want ...string) {
	p.t.Helper()
	var got []string
	for _, hit := range search.Rank("zebra", 10, nil, must(p.Index())) {
		id, number, _ := ParsePassageID(hit.ID)
		passage := must(p.Passages(id))[number-1]
		if !must(p.Standing(id)).Released || !strings.HasPrefix(passage.Text, "# Fees") || must(p.Resolve(hit.ID)) != passage.Claim {
			p.t.Fatalf("search found %+v", passage)
		}
		words := strings.Fields(passage.Text)
		got = append(got, words[len(words)-1])
	}
	if !slices.Equal(got, want) {
		p.t.Fatalf("search finds the fees %q, want %q", got, want)
	}
}

func TestPartsOfTwoVersionsAreNeverServedTogether(t *testing.T) {
	for _, firstPartFirst := range []bool{true, false} {
		p := newWorld(t, team, 6).peer(0)
		before, after := manual("ten"), manual("six")
		var ids []endorse.ID
		for _, part := range before {
			p.wantFees()
			ids = append(ids, p.correct(endorse.ID{}, part.String()))
			p.settle()
		}
		p.wantFees("ten.", "ten.")

		last := len(before) - 1
		order := []int{last, 0}
		if firstPartFirst {
			slices.Reverse(order)
		}
		for _, i := range order {
			p.store(p.offer(4, p.replace(ids[i], after[i].String()), after[i].String()))
		}
		for _, i := range order {
			p.wantFees("ten.", "ten.")
			ids[i] = p.correct(ids[i], after[i].String())
			p.settle()
		}
		p.wantFees("six.", "six.")

		p.store(p.verdicts(ids[last], endorse.Dispute, 4)...)
		p.wantFees()
		p.wantGuard(ids[0], GuardIncomplete)
	}
}
