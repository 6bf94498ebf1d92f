package owner

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Confirm accepts one block for a use, and lifts any no to its text but an erasure.
// Call it only for a block whose pane the person was shown.
func (o *Owner) Confirm(use, id string) (gate.Outcome, error) { return o.gate().Confirm(id, use) }

// ConfirmBatch accepts blocks that the person may not have read, even if there
// is only one. It skips those against which a no stands.
func (o *Owner) ConfirmBatch(use string, ids ...string) ([]gate.Outcome, error) {
	return o.gate().ConfirmBatch(use, ids...)
}

// Coverage is what confirming a whole source covers, and what it leaves out.
type Coverage struct {
	Documents  []keeper.Waiting `json:"documents"`
	Blocks     []Confirmable    `json:"blocks" doc:"Those that are of none of the documents"`
	Unreviewed int              `json:"unreviewed" doc:"Those of the blocks that have never been confirmed"`
	Signed     int              `json:"signed" doc:"At most this many accepts are signed and sent to the community, without their text"`
	Refused    int              `json:"refused" doc:"Left out, because their text was rejected, revoked or erased"`
	Liftable   string           `json:"liftable,omitempty" doc:"One of those that was not erased"`
	Superseded int              `json:"superseded" doc:"Left out, because they are out of date"`
}

// Confirmable is one block that confirming a whole source covers.
type Confirmable struct {
	ID       string   `json:"id"`
	Warnings []string `json:"warnings,omitempty"`

	// unreviewed means that it was never confirmed, and is in no document.
	unreviewed bool
}

// PreviewConfirm says what confirming a source in a scope covers. ConfirmBatch
// then takes those ids, so nothing that arrives in between is confirmed unseen.
func (o *Owner) PreviewConfirm(source string, scope tiers.Scope) (Coverage, error) {
	ids, refused, err := o.gate().OfSource(source, scope)
	if err != nil {
		return Coverage{}, err
	}
	c, covered := Coverage{Refused: refused}, map[string]bool{}
	for _, id := range ids {
		covered[id] = true
	}
	if c.Documents, err = o.gate().WaitingIn(source, scope); err != nil {
		return c, err
	}
	for _, d := range c.Documents {
		if d.Signed {
			c.Signed += d.Passages
		}
	}
	current, err := o.gate().PassagesIn(source, scope)
	if err != nil {
		return c, err
	}
	err = o.eachBlock(local.Filter{Source: source, Namespace: scope.Namespace}, func(b tiers.Block) {
		switch {
		case covered[b.ID]:
			if c.Blocks = append(c.Blocks, Confirmable{b.ID, visible.Cautions(b.Text), b.Status == tiers.Quarantined && b.Derivation.Document == ""}); o.maySign(b) {
				c.Signed++
			}
			if b.Status == tiers.Quarantined {
				c.Unreviewed++
			}
		case b.Label != tiers.Untrusted || b.Erased || b.Dropped || !scope.Covers(b.Scope()):
		case b.Status == tiers.Superseded:
			if current[b.ID] || b.Derivation.Document == "" && len(current) == 0 { // and not merely of an earlier version
				c.Superseded++
			}
		case b.Status == tiers.Rejected && b.Type == keeper.TypeHidden:
		case c.Liftable == "" && (b.Status == tiers.Rejected || b.Status == tiers.Invalid):
			c.Liftable = b.ID
		}
	})
	return c, err
}

// HeldNotes is what restoring one revocation's notes covers.
type HeldNotes struct {
	Revocation uint64        `json:"revocation" doc:"Its number, or 0 if no note is held"`
	Notes      []tiers.Block `json:"notes" doc:"Those that it alone holds"`
	Signed     int           `json:"signed" doc:"At most this many accepts are signed and sent to the community, without their text"`
	AlsoHeld   int           `json:"also_held" doc:"Counts its notes that another revocation holds too. Each is restored by its id"`
	Others     []uint64      `json:"others" doc:"The other revocations that hold notes"`
}

// Held returns the notes that one revocation holds: the latest that holds any, if the number is 0.
func (o *Owner) Held(revocation uint64) (HeldNotes, error) {
	held, err := o.gate().Held(revocation)
	h := HeldNotes{Revocation: held.Revocation, AlsoHeld: held.AlsoHeld, Others: held.Others}
	if err != nil || len(held.Notes) == 0 {
		return h, err
	}
	slices.Sort(held.Notes)
	err = o.eachBlock(local.Filter{HeldBy: held.Revocation}, func(note tiers.Block) {
		if _, alone := slices.BinarySearch(held.Notes, note.ID); alone && note.Status != tiers.Expired {
			if h.Notes = append(h.Notes, note); o.maySign(note) {
				h.Signed++
			}
		}
	})
	return h, err
}

// maySign reports whether confirming b can send a signed accept to the community.
func (o *Owner) maySign(b tiers.Block) bool {
	setup := o.gate().Setup()
	return b.Subject == "" && setup.Claims != nil && setup.Shares != nil && setup.Shares(b.Namespace)
}

func (o *Owner) eachBlock(f local.Filter, visit func(tiers.Block)) error {
	for {
		blocks, err := o.List(f, scanPage)
		if len(blocks) == 0 {
			return err
		}
		for _, b := range blocks {
			visit(b)
			f.After = b.Seq
		}
	}
}
