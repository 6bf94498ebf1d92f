package owner

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// gateViews are the keeper's, and are documented there. They show quarantined
// text, which must not reach a planner.
type gateViews interface {
	List(f local.Filter, limit int) ([]tiers.Block, error)
	Find(query string, f local.Filter, limit int) ([]tiers.Block, error)
	Annotate(blocks []tiers.Block) ([]keeper.Listed, error)
	Show(id string) (keeper.Shown, error)
	DependsOn(b tiers.Block) ([]string, error)
	Sources(limit int) ([]string, error)
	Namespaces() ([]string, error)
	Displays(limit int) ([]keeper.Displayed, error)
	Search(ctx context.Context, q gate.Query) ([]gate.Released, error)

	PaneFor(block, use string) (gate.Pane, error)
	Confirmed(id, use string) (bool, error)
	NextUnconfirmed(source string, after uint64) (string, error)

	Audit(f keeper.AuditFilter, limit int) ([]local.Entry, error)
	Why(call uint64) (keeper.Trace, error)
	VerifyLedger() (keeper.Verification, error)
}

// Remember stores what the owner typed, as trusted.
func (o *Owner) Remember(m gate.Memory) (tiers.Block, error) { return o.gate().Remember(m) }

// Import puts the pieces of a source in quarantine, all or none.
func (o *Owner) Import(source, namespace string, pieces []gate.Piece) (gate.Imported, error) {
	return o.gate().Import(source, namespace, pieces)
}

// Confirmable is one block that confirming a whole source covers.
type Confirmable struct {
	ID       string   `json:"id"`
	Warnings []string `json:"warnings,omitempty"`
}

// PreviewConfirm lists what confirming a source covers. Confirm then takes
// those ids, so nothing that arrives in between is confirmed unseen.
func (o *Owner) PreviewConfirm(source string) (covered []Confirmable, _ error) {
	ids, _, err := o.gate().OfSource(source, tiers.Scope{})
	if err != nil {
		return nil, err
	}
	warnings := map[string][]string{}
	for page := (local.Filter{Source: source}); ; {
		blocks, err := o.List(page, scanPage)
		if err != nil {
			return nil, err
		}
		if len(blocks) == 0 {
			break
		}
		for _, b := range blocks {
			warnings[b.ID], page.After = visible.Cautions(b.Text), b.Seq
		}
	}
	for _, id := range ids {
		covered = append(covered, Confirmable{id, warnings[id]})
	}
	return covered, nil
}

// Confirm accepts blocks for one use. Given one alone, it also lifts a no to its
// text. Given several, it skips those against which a no stands.
func (o *Owner) Confirm(use string, ids ...string) ([]gate.Outcome, error) {
	if len(ids) != 1 {
		return o.gate().ConfirmBatch(use, ids...)
	}
	outcome, err := o.gate().Confirm(ids[0], use)
	if err != nil {
		return nil, err
	}
	return []gate.Outcome{outcome}, nil
}

// PreviewRevoke returns what [Owner.Revoke] would, and changes nothing.
func (o *Owner) PreviewRevoke(target string) (gate.Revocation, error) {
	return o.gate().PreviewRevoke(keeper.Target{Name: target})
}

// Revoke makes a source or a block, and all that descends from it, unavailable.
func (o *Owner) Revoke(ctx context.Context, target string) (gate.Revocation, error) {
	return o.gate().Revoke(ctx, keeper.Target{Name: target})
}
