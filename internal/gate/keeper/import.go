package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// CheckPiece says why [Gate.Import] would refuse the piece, and with it the batch.
func CheckPiece(p gate.Piece) error {
	return errors.Join(checkText(p.Text), checkName("subject", p.Subject), checkName("type", p.Type), checkExpiry(p.Expires))
}

// Import puts pieces in quarantine, all or none. A piece that the source already has is not added again.
func (g *Gate) Import(source, namespace string, pieces []gate.Piece) (gate.Imported, error) {
	p, err := ownerIn(namespace, "")
	if err = errors.Join(err, checkSource(source)); err != nil {
		return gate.Imported{}, err
	}
	for i, piece := range pieces {
		if err := CheckPiece(piece); err != nil {
			return gate.Imported{}, fmt.Errorf("piece %d: %w", i+1, err)
		}
	}
	return write(g, func(t *txn) (gate.Imported, error) {
		report, e := gate.Imported{Blocks: []string{}}, p.entry(local.EventWrite, string(tiers.Quarantined), source)
		var fresh []tiers.Block
		seen := map[string]bool{}
		for _, piece := range pieces {
			b := p.block(tiers.Untrusted, tiers.ByImport, cmp.Or(piece.Type, "text"), piece.Text, source)
			b.ID = local.NewID('m', "imported", p.Namespace, piece.Subject, source, b.Content)
			b.Subject, b.ExpiresAt, b.Derivation.Where = piece.Subject, piece.Expires, piece.Where[:min(len(piece.Where), maxName)]
			report.Blocks = append(report.Blocks, b.ID)
			if stored, ok := t.Block(b.ID); stored.Status == tiers.Invalid {
				report.Revoked++
			} else if !ok && !seen[b.ID] {
				seen[b.ID], fresh = true, append(fresh, b)
			}
		}
		if report.Added = len(fresh); report.Added > 0 {
			e.Reason, e.Blocks = string(tiers.ByImport), idsOf(fresh)
			logged := t.log(e)
			for _, b := range fresh {
				b.Policy, b.Decision = t.policy.Version(), logged
				t.Add(b)
			}
		}
		return report, nil
	})
}

// checkSource keeps an import from posing as one of the sources that the peer attests.
func checkSource(source string) error {
	kind, _, prefixed := strings.Cut(source, ":")
	if source == "" || source == owner || source == fromCommunity || prefixed && slices.Contains([]string{"agent", "tool", "host"}, kind) {
		return invalid("a source cannot be named %.80q; choose another name", source)
	}
	return checkName("source", source)
}
