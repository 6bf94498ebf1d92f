package owner

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/shared"
)

// The owner has one queue of panes: the gate's requests, what agents have
// displayed, and the community's claims. An id's first letter says which.
const (
	requestMark = "r"
	displayMark = "d"
	claimMark   = "b" // every CID in base 32 starts so
)

// KindDisplay is the kind of a pane that asks for no decision. Any verdict dismisses it.
const KindDisplay gate.Kind = "display"

// IsClaim reports whether an id, or the start of one, can only be a claim's.
func IsClaim(id string) bool { return strings.HasPrefix(id, claimMark) }

// Queue returns what waits for the owner, up to limit unless that is zero.
// Only Pane looks for near-duplicates, which takes a search.
func (o *Owner) Queue(limit int) ([]gate.Pane, error) {
	atMost := limit
	if limit == 0 {
		atMost = -1
	}
	panes, err := o.gate().Panes(atMost)
	if err != nil {
		return nil, err
	}
	displays, err := o.gate().Displays(atMost)
	if err != nil {
		return nil, err
	}
	for _, d := range displays {
		panes = append(panes, displayPane(d))
	}
	if limit > 0 {
		if len(panes) >= limit {
			return panes[:limit], nil
		}
		limit -= len(panes)
	}
	claims, err := o.node.Community.Queue(limit)
	if err != nil {
		return nil, err
	}
	offered, err := o.claimPanes(claims...)
	return append(panes, offered...), err
}

// Pane returns the pane of a request, a display or any claim.
func (o *Owner) Pane(id string) (gate.Pane, error) {
	switch {
	case IsClaim(id):
		claim, err := o.node.Community.Present(id)
		if err != nil {
			return gate.Pane{}, err
		}
		panes, err := o.claimPanes(claim)
		if err != nil {
			return gate.Pane{}, err
		}
		if claim.Replaces.IsZero() {
			panes[0].Values[0].Candidates[0].Similar, err = o.gate().Similar("", "", claim.Text)
		}
		return panes[0], err
	case strings.HasPrefix(id, requestMark):
		return o.gate().Pane(id)
	case strings.HasPrefix(id, displayMark):
		displays, err := o.gate().Displays(-1)
		if err != nil {
			return gate.Pane{}, err
		}
		for _, d := range displays {
			if pane := displayPane(d); pane.ID == id {
				return pane, nil
			}
		}
	}
	return gate.Pane{}, fmt.Errorf("%w: no request or claim is named %q", gate.ErrNotFound, id)
}

// Requests returns the panes of the first requests that wait at the gate, up to limit.
func (o *Owner) Requests(limit int) ([]gate.Pane, error) { return o.gate().Panes(limit) }

// Decide gives the verdict on a request that waits at the gate. Where a value
// has several candidates, picks names the block of the accepted one.
func (o *Owner) Decide(id string, verdict gate.Verdict, picks ...string) (gate.Outcome, error) {
	return o.gate().Decide(id, keeper.Answer{Verdict: verdict, Picks: picks})
}

// Judgement is what came of the owner's answer to one pane.
type Judgement struct {
	ID string `json:"id"`
	// State is still waiting after an accept if policy wants other reviewers too.
	State string `json:"state" enum:"accepted,rejected,skipped,dismissed,waiting"`
	// Blocks are the confirmed blocks that an accept made.
	Blocks []string `json:"blocks"`
}

// Judge gives the owner's verdict on any pane. Picks are as for [Owner.Decide].
func (o *Owner) Judge(id string, verdict gate.Verdict, picks ...string) (j Judgement, err error) {
	switch {
	case IsClaim(id) && verdict == gate.Accept:
		j.ID, err = o.node.Community.Accept(id, member.Judge{})
		j.State = string(gate.Accepted)
	case IsClaim(id) && verdict == gate.Reject:
		j.ID, err = o.node.Community.Reject(id, member.Judge{})
		j.State = string(gate.Rejected)
	case IsClaim(id):
		j.ID, err = o.node.Community.Skip(id)
		j.State = "skipped"
	case strings.HasPrefix(id, displayMark):
		seq, _ := strconv.ParseUint(id[len(displayMark):], 10, 64) // no display is numbered 0
		return Judgement{ID: id, State: "dismissed"}, o.gate().Dismiss(seq)
	default:
		outcome, err := o.Decide(id, verdict, picks...)
		if j = (Judgement{outcome.Request, string(outcome.State), outcome.Blocks}); verdict == gate.Skip {
			j.State = "skipped"
		}
		return j, err
	}
	return j, err
}

func displayPane(d keeper.Displayed) gate.Pane {
	pane := gate.Pane{
		ID: displayMark + strconv.FormatUint(d.ID, 10), Kind: KindDisplay, State: gate.Waiting,
		Question: "An agent shows you this. There is nothing to decide.", Agent: d.Agent, Created: d.Time,
	}
	if len(d.Items) == 0 {
		pane.Question = "An agent wanted to show you something, and nothing was found."
	}
	var texts []string
	for _, item := range d.Items {
		texts = append(texts, item.Text)
		pane.Values = append(pane.Values, gate.Value{Candidates: []gate.Candidate{item}})
	}
	pane.Text = strings.Join(texts, "\n")
	return pane
}

// claimPanes adds to each offer's pane what only a person is shown.
func (o *Owner) claimPanes(claims ...member.Waiting) ([]gate.Pane, error) {
	offers := make([]shared.Offer, len(claims))
	for i, c := range claims {
		offers[i] = c.Offer
	}
	panes, err := o.gate().OfferPanes(offers...)
	for i := range panes {
		panes[i].Created, panes[i].Dispute = claims[i].Seen, strings.Join(claims[i].Reasons, "\n")
	}
	return panes, err
}
