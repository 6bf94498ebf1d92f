package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// CheckPiece says why [Owner.Import] would refuse the piece, and with it the batch.
func CheckPiece(p gate.Piece) error {
	return errors.Join(checkText(p.Text), checkName("subject", p.Subject), checkName("type", p.Type), checkExpiry(p.Expires))
}

// Import puts pieces in quarantine, all or none. A piece that the source already has is not added
// again, and the bytes of one that was erased in its scope are not kept.
func (o Owner) Import(source, namespace string, pieces []gate.Piece) (gate.Imported, error) {
	p, err := ownerIn(namespace, "")
	if err = errors.Join(err, checkSource(source)); err != nil {
		return gate.Imported{}, err
	}
	for i, piece := range pieces {
		if err := CheckPiece(piece); err != nil {
			return gate.Imported{}, fmt.Errorf("piece %d: %w", i+1, err)
		}
	}
	return change(o, func(t *txn) (gate.Imported, error) {
		report, e := gate.Imported{Blocks: []string{}}, p.entry(local.EventWrite, string(tiers.Quarantined), source)
		for _, piece := range pieces {
			b := p.block(tiers.Untrusted, tiers.ByImport, cmp.Or(piece.Type, "text"), piece.Text, source)
			b.Subject, b.ExpiresAt, b.Derivation.Where = piece.Subject, piece.Expires, piece.Where[:min(len(piece.Where), maxName)]
			no, refused := t.standing(b)
			stored, known := t.stored(b)
			fresh := !known || stored.Status == tiers.Superseded
			if !known {
				b.ID, b.Policy, b.Decision = t.newID('m', b.Scope(), "imported"), t.policy.Version(), t.NextEntry()
				stored = t.Add(under(no, b))
			}
			if t.staysOutlived(stored) {
				refused, fresh = true, !known
			} else if known && fresh { // its source has it again, so it is up for review again
				stored = t.SetStatus(stored, tiers.Quarantined)
			}
			if fresh {
				e.Blocks = append(e.Blocks, stored.ID)
			}
			if refused || stored.Status == tiers.Invalid {
				report.Revoked++
			} else if fresh {
				report.Added++
			}
			report.Blocks = append(report.Blocks, stored.ID)
		}
		if len(e.Blocks) > 0 {
			if state := t.sourceState(source); state.Tidy {
				state.Tidy = false
				sourceStates.Put(t.rows, kv.Key{source}, state)
			}
			e.Actor, e.Reason = o.who.Name, string(tiers.ByImport)
			t.log(e)
		}
		return report, nil
	})
}

// checkSource keeps an import from posing as one of the sources that the peer attests.
func checkSource(source string) error {
	kind, _, prefixed := strings.Cut(source, ":")
	if source == "" || source == owner || source == fromCommunity || prefixed && slices.Contains([]string{"agent", "tool", "host", "front-end"}, kind) {
		return invalid("a source cannot be named %.80q; choose another name", source)
	}
	return checkName("source", source)
}
