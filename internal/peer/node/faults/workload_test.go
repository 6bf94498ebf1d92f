package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A step is something that an owner does, and what must hold for good once it has returned.
type step struct {
	name  string
	do    func(*peer) error
	holds func(*peer) bool
	// unfinished, if set, must hold of a peer that failed during the step.
	unfinished func(*peer) bool
}

// ownersDay imports, confirms and shares three sources, then revokes one and erases another.
func ownersDay(t *testing.T, who string) (steps []step) {
	texts, blocks, claims := map[string]string{}, map[string]string{}, map[string]string{}
	claim := func(p *peer, source string) member.ClaimSummary { return must(p.Community.Claim(claims[source])) }
	from := func(p *peer, source string) []tiers.Block { return must(p.Gate.List(local.Filter{Source: source}, -1)) }
	for _, source := range []string{"kept", "revoked", "erased"} {
		text := strings.Repeat(who+" "+source+" this. ", 4) // a table holds it only compressed
		texts[source] = text
		steps = append(steps, step{
			name: "import " + source,
			do: func(p *peer) error {
				imported, err := p.Gate.As(decide.Owner).Import(source, "", []gate.Piece{{Text: text}, {Text: "The rest of " + source}})
				if err == nil {
					blocks[source] = imported.Blocks[0]
				}
				return err
			},
			holds: func(p *peer) bool { return len(from(p, source)) >= 2 },
		}, step{
			name:       "confirm " + source,
			do:         func(p *peer) error { return errOf(p.Gate.As(decide.Owner).ConfirmBatch("", blocks[source])) },
			holds:      func(p *peer) bool { return len(from(p, source)) == 3 && (source != "kept" || p.releases(text)) },
			unfinished: func(p *peer) bool { return p.releases(text) == (len(from(p, source)) == 3) },
		}, step{
			name: "share " + source,
			do: func(p *peer) (err error) {
				claims[source], err = p.Community.Share(member.Draft{Text: text})
				return err
			},
			holds: func(p *peer) bool { c := claim(p, source); return c.Own != "" && c.Use == tiers.Read },
		})
	}
	// A revocation, its dispute and its retraction are three writes, and the last two wait for the peer to wake.
	revoked := func(p *peer, source string) bool {
		p.Wake()
		eventually(t, "the offer of what was "+source+" is taken back", func() bool {
			return claim(p, source).Own == "dispute" && p.replacement(claims[source]) != ""
		})
		return !p.releases(texts[source])
	}
	begun := func(p *peer, source string) bool {
		return slices.ContainsFunc(from(p, source), func(b tiers.Block) bool { return b.Status == tiers.Invalid })
	}
	erased := func(p *peer) bool {
		return kvtest.Holders(t, p.disk, string(dir), texts["erased"]) == nil && revoked(p, "erased")
	}
	var note gate.Reply
	return append(steps, step{
		name: "quote",
		do: func(p *peer) (err error) {
			note, err = p.agentDoes(t, gate.Op{Op: gate.Write, Text: "I read: " + texts["erased"]})
			return err
		},
		holds: func(p *peer) bool { return errOf(p.Gate.Show(note.ID)) == nil },
	}, step{
		name: "revoke",
		do: func(p *peer) error {
			return errOf(p.Gate.As(decide.Owner).Revoke(t.Context(), keeper.Target{Name: "revoked"}))
		},
		holds:      func(p *peer) bool { return revoked(p, "revoked") },
		unfinished: func(p *peer) bool { return !begun(p, "revoked") || revoked(p, "revoked") },
	}, step{
		name:  "erase",
		do:    func(p *peer) error { return errOf(p.owner.Erase(t.Context(), blocks["erased"])) },
		holds: erased,
		unfinished: func(p *peer) bool {
			if !begun(p, "erased") {
				if kvtest.Holders(t, p.disk, string(dir), texts["erased"]) == nil {
					t.Error("the test cannot see the bytes")
				}
				must(p.owner.Erase(t.Context(), blocks["erased"]))
			}
			return erased(p)
		},
	})
}

// largeRevocation revokes a source that takes several writes, the last of them a confirmed block's.
func largeRevocation(t *testing.T) []step {
	pieces := make([]gate.Piece, 300)
	for i := range pieces {
		pieces[i].Text = fmt.Sprint("Bulk line ", i)
	}
	invalid := func(p *peer) int {
		return len(must(p.Gate.List(local.Filter{Source: "bulk", Status: tiers.Invalid}, -1)))
	}
	revoked := func(p *peer) bool { return !p.releases("Bulk line 299") && invalid(p) == len(pieces)+1 }
	return []step{{
		name: "import and confirm in bulk",
		do: func(p *peer) error {
			imported, err := p.Gate.As(decide.Owner).Import("bulk", "", pieces)
			if err != nil {
				return err
			}
			return errOf(p.Gate.As(decide.Owner).ConfirmBatch("", imported.Blocks[299]))
		},
		holds: func(p *peer) bool { return invalid(p) > 0 || p.releases("Bulk line 299") },
	}, {
		name: "revoke in bulk",
		do: func(p *peer) error {
			return errOf(p.Gate.As(decide.Owner).Revoke(t.Context(), keeper.Target{Name: "bulk"}))
		},
		holds:      revoked,
		unfinished: func(p *peer) bool { return revoked(p) || invalid(p) == 0 },
	}}
}

func founding(quorumOf int) step {
	return step{
		name:       "create a community",
		do:         func(p *peer) error { return p.create(quorumOf) },
		holds:      func(p *peer) bool { return len(must(p.Community.Members())) > 0 },
		unfinished: func(p *peer) bool { return must(p.Community.Joined()) || p.create(quorumOf) == nil },
	}
}

// survived checks a peer that failed after the first done of its steps had returned.
func survived(p *peer, steps []step, done int) (err error) {
	for _, s := range steps[:done] {
		if !s.holds(p) {
			err = errors.Join(err, fmt.Errorf("%q was acknowledged, and does not hold", s.name))
		}
	}
	if done < len(steps) && steps[done].unfinished != nil && !steps[done].unfinished(p) {
		err = errors.Join(err, fmt.Errorf("%q was left half done", steps[done].name))
	}
	return errors.Join(err, errOf(p.Gate.VerifyLedger()))
}
