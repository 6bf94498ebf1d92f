package keeper

import (
	"cmp"
	"maps"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// A revocation is a takeBack under way, and what has come of it so far.
type revocation struct {
	takeBack
	*local.Cascade
	sources []string
	// byNewVersion means that a document's next version supersedes it. Sharing that will replace its claims.
	byNewVersion bool

	report  gate.Revocation
	taken   map[tiers.Scope]int
	claims  map[string]bool // those that this peer takes back
	served  map[string]gate.Served
	salvage salvage
}

// takeBackAtOnce carries out all of r in this one transaction.
func (t *txn) takeBackAtOnce(r *revocation) gate.Revocation {
	for last := false; !last; {
		last = t.takeBackPart(r, revokedAtOnce)
	}
	return r.finalReport()
}

// preview reports what taking r back would do.
func (t *txn) preview(r *revocation) gate.Revocation {
	for part := (local.Part{}); !part.Last; {
		part = r.Next(t.Tx, revokedAtOnce)
		t.assess(r, part)
	}
	return r.finalReport()
}

// takeBackPart makes the next part unavailable, under one ledger entry.
func (t *txn) takeBackPart(r *revocation, size int) (last bool) {
	part := r.Next(t.Tx, size)
	if r.How == evicted { // this peer's own copy is only suspended: an eviction is not final
		part.Blocks = slices.DeleteFunc(part.Blocks, r.IsRoot)
	}
	loss := t.assess(r, part)
	if len(loss.blocks) > 0 || r.Number == 0 && r.How != evicted {
		e := local.Entry{Event: local.EventRevoke, Actor: r.By.Name, Namespace: r.Scope.Namespace, Sources: r.sources, Result: string(r.How), Blocks: idsOf(loss.blocks)}
		r.Number = cmp.Or(r.Number, t.log(e))
	}
	if !r.Superseding {
		r.salvage.note(r.Cascade, part.Blocks)
	}
	t.TakeBack(r.Cascade, part, r.Number)
	for _, b := range loss.refused {
		no := decide.Refusal{Scope: b.Scope(), Use: decide.AnyUse, How: decide.WasRevoked, By: r.By}
		t.refuse(b.Content, no)
	}
	for _, b := range loss.blocks {
		if b.Held && r.Spares(b) {
			continue // it waits already
		}
		if t.cancelRequestsOn(b.ID); r.Spares(b) {
			t.queueHeld(b)
		}
	}
	for _, version := range loss.versions {
		t.unpublish(version)
	}
	// An eviction signs nothing, or it would spread from claim to claim with nobody looking.
	for _, claim := range loss.claims {
		if r.Superseding {
			t.emit(Event{Kind: Superseded, Claim: claim, By: r.By})
		} else if r.How != evicted {
			t.emit(Event{Kind: Revoked, Claim: claim, By: r.By})
		}
	}
	return part.Last
}

// queueHeld has a note that was just held wait for a person, who alone can restore it.
func (t *txn) queueHeld(note tiers.Block) {
	p := caller{gate.Agent{Name: note.Derivation.Agent, Namespaces: []string{note.Namespace}}, note.Derivation.Conversation, note.Namespace, note.Subject}
	kind := gate.KindNote
	if note.Type == string(gate.KindLesson) {
		kind = gate.KindLesson
	}
	r := t.newRequest(kind, p, tiers.Read)
	r.Values[0].Candidates, r.Held = []string{note.ID}, true
	t.enqueue(r)
}

// A loss is what one part of a revocation takes.
type loss struct {
	blocks []tiers.Block
	// refused are the roots whose text must stay out of their scopes.
	refused []tiers.Block
	// claims lose their last support here.
	claims []string
	// versions are the shared documents that lose a passage.
	versions []Published
}

// assess finds what a part takes, and adds that to the report.
func (t *txn) assess(r *revocation, part local.Part) (l loss) {
	if r.taken == nil {
		r.taken, r.claims, r.served = map[tiers.Scope]int{}, map[string]bool{}, map[string]gate.Served{}
	}
	unsent := t.unsentAccepts()
	for _, b := range part.Blocks {
		if !r.Superseding {
			r.report.Calls = append(r.report.Calls, t.CallsUsing(b.ID)...)
		}
		if !r.Changes(b) {
			continue
		}
		switch {
		case r.Superseding:
			r.report.Superseded = append(r.report.Superseded, b.ID)
		case r.Spares(b):
			r.report.Quarantined = append(r.report.Quarantined, b.ID)
		default:
			r.report.Invalidated = append(r.report.Invalidated, b.ID)
		}
		l.blocks, r.taken[b.Scope()] = append(l.blocks, b), r.taken[b.Scope()]+1
		l.claims = append(l.claims, t.claimsLost(r, b, unsent[b.Content])...)
		versions, claims := t.documentsLost(r, b)
		l.versions, l.claims = append(l.versions, versions...), append(l.claims, claims...)
	}
	// This comes after every claim is weighed, or it would turn on the order of ids.
	for _, b := range part.Blocks {
		if r.IsRoot(b) && (r.Changes(b) || b.ID == r.Block) && t.staysOut(r, b) {
			l.refused = append(l.refused, b)
		}
	}
	return l
}

// claimsLost returns the claims that this peer vouched for, and that nothing here supports without b.
func (t *txn) claimsLost(r *revocation, b tiers.Block, unsent []shared.Claim) (lost []string) {
	lose := func(claim shared.Claim) {
		if id := claim.ID.String(); !r.claims[id] && t.speaksForPeer(b) && !t.supported(claim, r.Cascade) {
			r.claims[id], lost = true, append(lost, id)
		}
	}
	for _, claim := range unsent {
		if claim.Offered || !r.Superseding {
			lose(claim)
		}
	}
	known := t.claimsOn(b.Content)
	if slices.ContainsFunc(b.Uses, func(use string) bool { return use != tiers.Read }) {
		known = append(known, t.claimsOn(b.Content, b.Uses...)...) // signed at the gate, and perhaps never offered
	}
	for _, claim := range known {
		if t.vouchedFor(r, claim) {
			lose(claim)
		}
		if r.IsRoot(b) {
			r.stillReleased(claim)
		}
	}
	return lost
}

// stillReleased notes a claim that holds a taken text, unless a no will keep that from agents.
func (r *revocation) stillReleased(claim shared.Claim) {
	if stands(claim) && claim.Use == tiers.Read && (r.Source != "" || r.Superseding) {
		r.served[claim.ID.String()] = gate.Served{ID: claim.ID.String(), Sources: []string{fromCommunity}}
	}
}

// vouchedFor reports whether this peer has signed anything for a claim that r would take
// back. Its accept of another's offer was sound, and stays, if the text is only out of date.
func (t *txn) vouchedFor(r *revocation, claim shared.Claim) bool {
	offered, err := t.Claims.OfferedHere(claim.ID)
	t.Fail(err)
	if r.Superseding {
		return offered && !claim.Replaced()
	}
	return offered || claim.Own == quorum.Accept
}

// supported reports whether this peer's accept of a claim also rests on a block
// that is not known to fall. If that falls later, the claim is weighed again.
func (t *txn) supported(claim shared.Claim, falling *local.Cascade) bool {
	for b := range t.Trusted(claim.Content.String()) {
		if b.Label != tiers.Composed && !falling.Reaches(b.ID) && b.Allows(claim.Use, t.Now) && t.speaksForPeer(b) {
			return true
		}
	}
	return false
}

// stillServed notes the blocks that will go on serving a root's text, and reports whether one does so in the root's scope.
func (t *txn) stillServed(r *revocation, root tiers.Block) (here bool) {
	copies := slices.Collect(take(t.Trusted(root.Content), maxStillServed))
	if len(copies) == maxStillServed { // there may be more, and those that cover it matter most
		for scope := range ownerAt(root.Scope()).reach().Scopes {
			copies = slices.AppendSeq(copies, t.TrustedAt(root.Content, scope))
		}
	}
	for _, b := range copies {
		if b.Sound(t.Now) && !r.Reaches(b.ID) && !r.IsOfSource(b) {
			r.served[b.ID] = gate.Served{ID: b.ID, Scope: b.Scope(), Sources: b.Sources}
			here = here || b.Scope().Covers(root.Scope())
		}
	}
	return here
}

// staysOut reports whether a no must keep a root's text out of its scope. Revoking a source
// says nothing against a text that a second source, or the community, still vouches for there.
func (t *txn) staysOut(r *revocation, root tiers.Block) bool {
	vouched := t.stillServed(r, root)
	switch op := root.Derivation.Op; {
	case r.How != revoked && r.How != flagged:
		return false // a reject and an erasure leave their own
	case r.Source == "":
		return true
	case vouched || op == tiers.ByArgument || op == tiers.ByHook:
		return false
	}
	return !slices.ContainsFunc(t.claimsOn(root.Content, tiers.Read), func(c shared.Claim) bool { return stands(c) && !r.claims[c.ID.String()] })
}

// finalReport has no nil list where the first release had none.
func (r *revocation) finalReport() gate.Revocation {
	report := r.report
	report.Number, report.Rebuilt, report.Calls = r.Number, []string{}, sortedSet(report.Calls)
	report.Invalidated, report.Quarantined = append([]string{}, report.Invalidated...), append([]string{}, report.Quarantined...)
	report.Claims = sortedSet(slices.Collect(maps.Keys(r.claims)))
	for scope, blocks := range r.taken {
		report.Scopes = append(report.Scopes, gate.Taken{Scope: scope, Blocks: blocks})
	}
	slices.SortFunc(report.Scopes, func(a, b gate.Taken) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Subject, b.Subject))
	})
	for _, id := range slices.Sorted(maps.Keys(r.served)) {
		// Superseding signs no objection, so a claim is served until its retraction stands.
		if !r.Reaches(id) && (!r.claims[id] || r.Superseding) {
			report.StillServed = append(report.StillServed, r.served[id])
		}
	}
	return report
}

func sortedSet[T cmp.Ordered](items []T) []T {
	set := append([]T{}, items...)
	slices.Sort(set)
	return slices.Compact(set)
}
