package owner

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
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
	ReadIn(conversation string) ([]string, error)
	Sources(limit int) ([]string, error)
	Documents(source string, scope tiers.Scope) ([]keeper.Summary, error)
	DocumentPanes(source string, limit int) ([]gate.Pane, error)
	NotesOf(conversation string, limit int) ([]gate.Pane, error)
	SourcesWith(path string) ([]string, error)
	Pins() ([]keeper.Pin, error)
	Namespaces() ([]string, error)
	Lists(name string) ([]keeper.List, error)
	Displays(limit int) ([]keeper.Displayed, error)
	Search(ctx context.Context, q gate.Query) ([]gate.Released, error)

	PaneFor(block, use string) (gate.Pane, error)
	Confirmed(id, use string) (bool, error)

	Audit(f keeper.AuditFilter, limit int) ([]local.Entry, error)
	Suggest(f keeper.AuditFilter) (keeper.Suggestions, error)
	Why(call uint64) (keeper.Trace, error)
	VerifyLedger() (keeper.Verification, error)
}

// Remember stores what the owner typed, as trusted.
func (o *Owner) Remember(m gate.Memory) (tiers.Block, error) { return o.gate().Remember(m) }

// Import puts the pieces of a source in quarantine, all or none.
func (o *Owner) Import(source, namespace string, pieces []gate.Piece) (gate.Imported, error) {
	return o.gate().Import(source, namespace, pieces)
}

// SearchNotice returns what agents are told with each search just now: [gate.NoticeOutOfTouch], or nothing.
func (o *Owner) SearchNotice() string {
	if claims := o.gate().Setup().Claims; claims != nil && claims.OutOfTouch() {
		return gate.NoticeOutOfTouch
	}
	return ""
}

// Pin has hooks give a block, or a claim within a scope, at the start of each conversation.
func (o *Owner) Pin(id string, scope tiers.Scope) (keeper.Pin, error) {
	return o.gate().Pin(o.WholeID(id), scope)
}

// Unpin ends that.
func (o *Owner) Unpin(id string) ([]keeper.Pin, error) { return o.gate().Unpin(o.WholeID(id)) }

// WholeID spells out the start of a claim's id, and leaves any other for the gate to find.
func (o *Owner) WholeID(id string) string {
	if IsClaim(id) {
		if claim, err := o.Claim(id); err == nil {
			return claim.ID
		}
	}
	return id
}
