package owner

import (
	"context"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Erase removes the bytes of a block, a document or a claim from both tiers, since
// either may hold a copy of the other's, and from the store's files. What agents wrote
// around them goes too. The report names anything else that quotes them.
func (o *Owner) Erase(ctx context.Context, id string) (gate.Revocation, error) {
	var quotes []string
	report, err := o.node.Erase(ctx, func() (plan node.Erasure, err error) {
		var texts []string
		if plan, texts, quotes, err = o.planErasure(id); err != nil {
			return plan, err
		}
		return plan, o.forgetFailuresQuoting(texts)
	})
	return o.withUnsent(whatRemains(report, quotes), err)
}

// PreviewErase returns what [Owner.Erase] would, and changes nothing.
func (o *Owner) PreviewErase(id string) (gate.Revocation, error) {
	plan, _, quotes, err := o.planErasure(id)
	if err != nil {
		return gate.Revocation{}, err
	}
	report, contents, err := o.gate().PreviewErase(plan.Blocks...)
	if err != nil {
		return report, err
	}
	going := map[string]bool{}
	for _, content := range append(contents, plan.Contents...) {
		going[content] = true
	}
	claims, err := o.node.Community.ClaimsWhoseText(func(text string) bool { return text != "" && going[local.ContentID(text)] })
	report.Erased = append(report.Erased, claims...)
	return o.withUnsent(whatRemains(report, quotes), err)
}

// whatRemains adds to an erasure's report where the text lives on.
func whatRemains(report gate.Revocation, quotes []string) gate.Revocation {
	claims := slices.DeleteFunc(slices.Concat(report.Erased, report.Claims), func(id string) bool { return !IsClaim(id) })
	slices.Sort(claims)
	report.OutOfReach = slices.Compact(claims)
	report.Quoting = slices.DeleteFunc(quotes, func(id string) bool { return slices.Contains(report.Erased, id) })
	return report
}

func (o *Owner) planErasure(id string) (plan node.Erasure, texts, quotes []string, err error) {
	plan, erased, err := o.erasureOf(id)
	if err == nil {
		quotes, err = o.findQuotes(erased, &plan)
	}
	for _, b := range erased {
		texts = append(texts, b.Text)
	}
	return plan, texts, quotes, err
}

// erasureOf also returns the texts, which have one scope. A claim's is the whole peer.
func (o *Owner) erasureOf(id string) (node.Erasure, []tiers.Block, error) {
	if !IsClaim(id) {
		blocks, err := o.gate().BlocksToErase(id)
		plan := node.Erasure{By: o.who}
		for _, b := range blocks {
			plan.Blocks = append(plan.Blocks, b.ID)
		}
		return plan, blocks, err
	}
	content, text, err := o.node.Community.ContentOf(id)
	if err != nil {
		return node.Erasure{}, nil, err
	}
	claim, err := o.Claim(id)
	if err != nil {
		return node.Erasure{}, nil, err
	}
	blocks, passages, err := o.gate().CopiesOfClaim(claim.ID)
	return node.Erasure{Blocks: blocks, Contents: append(passages, content), By: o.who}, []tiers.Block{{Text: text}}, err
}

// EraseReports removes the text of all that hosts have reported from the store and its files, and returns how many texts that was.
func (o *Owner) EraseReports(ctx context.Context) (dropped int, err error) {
	_, err = o.node.Erase(ctx, func() (_ node.Erasure, err error) {
		dropped, err = o.gate().DropReports()
		return node.Erasure{By: o.who}, err
	})
	return dropped, err
}

// EraseSubjects removes all that is about some subjects, in one namespace or in all, from the store and its files.
func (o *Owner) EraseSubjects(ctx context.Context, subjects []string, namespace string, preview bool) (keeper.ErasedSubjects, error) {
	if preview {
		return o.gate().EraseSubjects(subjects, namespace, true)
	}
	return o.node.EraseSubjects(ctx, node.Erasure{Subjects: subjects, Namespace: namespace, By: o.who})
}
