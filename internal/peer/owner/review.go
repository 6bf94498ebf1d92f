package owner

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/shared"
)

// The owner has one queue of panes: the gate's requests, what agents have
// displayed, changes to documents, and the community's claims. An id's first letter says which.
const (
	requestMark = "r"
	displayMark = "d"
	versionMark = "v"
	claimMark   = "b" // every CID in base 32 starts so
)

// KindDisplay is the kind of a pane that asks for no decision. Any verdict dismisses it.
const KindDisplay gate.Kind = "display"

// IsClaim reports whether an id, or the start of one, can only be a claim's.
func IsClaim(id string) bool { return strings.HasPrefix(id, claimMark) }

// Queue returns what waits for the owner, up to limit unless that is zero.
// Only Pane looks for near-duplicates, which takes a search.
func (o *Owner) Queue(limit int) ([]gate.Pane, error) {
	return o.queue(o.gate().WholeView(), true, limit)
}

func (o *Owner) queue(view keeper.View, withClaims bool, limit int) ([]gate.Pane, error) {
	atMost := limit
	if limit == 0 {
		atMost = -1
	}
	panes, err := view.Panes(atMost)
	if err != nil {
		return nil, err
	}
	displays, err := view.Displays(atMost)
	if err != nil {
		return nil, err
	}
	for _, d := range displays {
		panes = append(panes, displayPane(d))
	}
	versions, err := view.QueuedDocuments(atMost)
	if err != nil {
		return nil, err
	}
	if panes = append(panes, versions...); limit > 0 {
		if len(panes) >= limit {
			return panes[:limit], nil
		}
		limit -= len(panes)
	}
	if !withClaims {
		return panes, nil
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
		if panes[0].Related, err = o.gate().RelatedTo(claim.Offer); err == nil && claim.Replaces.IsZero() && panes[0].Document == nil {
			panes[0].Values[0].Candidates[0].Similar, err = o.gate().Similar("", "", claim.Text)
		}
		return panes[0], err
	case strings.HasPrefix(id, requestMark):
		return o.gate().Pane(id)
	case strings.HasPrefix(id, versionMark):
		return o.gate().DocumentPane(id)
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

// Expired returns the requests that expired in the last week, up to limit unless that is zero.
// An accept revives any but a call or a confirm that an agent was waiting on.
func (o *Owner) Expired(limit int) ([]gate.Pane, error) {
	return o.gate().ExpiredPanes(cmp.Or(limit, -1))
}

// Decide answers a request at the gate, or a document's waiting version.
func (o *Owner) Decide(id string, answer keeper.Answer) (gate.Outcome, error) {
	if strings.HasPrefix(id, versionMark) {
		return o.gate().DecideDocument(id, answer)
	}
	return o.gate().Decide(id, answer)
}

// Judgement is what came of the owner's answer to one pane.
type Judgement struct {
	ID string `json:"id"`
	// State is still waiting after an accept if a batch left it out, or policy wants other reviewers too.
	State string `json:"state" enum:"accepted,rejected,skipped,dismissed,waiting"`
	// Blocks are the confirmed blocks that an accept made.
	Blocks  []string `json:"blocks"`
	LeftOut bool     `json:"left_out,omitempty" doc:"A batch may not accept it, so it waits for an answer of its own"`
	Shared  bool     `json:"shared,omitempty" doc:"The text was offered to the community"`
	Revoked []string `json:"revoked,omitempty" doc:"The blocks that a reject, or an upheld flag, took with it"`
	Reason  string   `json:"reason,omitempty" doc:"Why less was done than was asked"`
}

// Judge answers any pane. Of an answer, a claim takes only the verdict.
func (o *Owner) Judge(id string, answer keeper.Answer) (j Judgement, err error) {
	switch {
	case answer.Text+answer.Replaces != "" && (answer.Verdict != gate.Accept || answer.Batch || !strings.HasPrefix(id, requestMark)):
		return j, fmt.Errorf("%w: a new text, or one to replace, goes only with the accept of one note or lesson", gate.ErrInvalid)
	case answer.Duplicate != "" && (answer.Verdict != gate.Reject || answer.Batch || !strings.HasPrefix(id, requestMark) && !IsClaim(id)):
		return j, fmt.Errorf("%w: a text that it duplicates goes only with the reject of one note, lesson or claim", gate.ErrInvalid)
	case IsClaim(id) && answer.Verdict == gate.Accept:
		j.ID, err = o.voted(o.node.Community.Accept(id, member.Judge{}))
		j.State = string(gate.Accepted)
	case IsClaim(id) && answer.Verdict == gate.Reject:
		j.ID, err = o.voted(o.node.Community.Reject(id, member.Judge{}))
		j.State = string(gate.Rejected)
	case IsClaim(id):
		j.ID, err = o.node.Community.Skip(id)
		j.State = "skipped"
	case strings.HasPrefix(id, displayMark):
		seq, _ := strconv.ParseUint(id[len(displayMark):], 10, 64) // no display is numbered 0
		return Judgement{ID: id, State: "dismissed"}, o.gate().Dismiss(seq)
	default:
		var done gate.Outcome
		done, err = o.Decide(id, answer)
		j = Judgement{
			ID: done.Request, State: string(done.State), Blocks: done.Blocks,
			LeftOut: done.Skipped, Shared: done.Shared, Revoked: done.Revoked, Reason: done.Reason,
		}
		if answer.Verdict == gate.Skip {
			j.State = "skipped"
		}
	}
	return j, err
}

// AtStake returns all that a verdict on a pane is about or would bring about, as plain
// data. If it changes after the pane was shown, the person must read the pane again:
// an accept could otherwise lift a no that was given meanwhile.
func AtStake(pane gate.Pane) []any {
	stakes := []any{
		pane.ID, pane.Kind, pane.State, pane.Call, pane.Replaces, pane.High, pane.Dispute,
		pane.Shared, pane.Shareable, pane.Reasons, pane.Revokes, pane.HeldBy, pane.Choices, pane.Unasked, pane.Document,
	}
	for _, v := range pane.Values {
		stakes = append(stakes, v.Use)
		for _, candidate := range v.Candidates {
			stakes = append(stakes, candidate.Block, candidate.Text, candidate.Warnings)
			for _, rival := range candidate.Conflicts {
				stakes = append(stakes, rival.Text)
			}
		}
	}
	return stakes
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
		content := &panes[i].Values[0].Candidates[0]
		content.Warnings = append(content.Warnings, claims[i].Warnings...)
	}
	return panes, err
}
