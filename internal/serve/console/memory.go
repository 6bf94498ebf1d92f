package console

import (
	"fmt"
	"net/http"
	"net/url"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func init() {
	page("memory", "memory", people.Owner, user.memory)
	page("block", "memory", people.Owner, user.block)
	form("restore", people.Owner, user.restore)
}

type memoryPage struct {
	Query               string
	Filter              local.Filter
	Blocks              []tiers.Block
	Older               string // the next page's address
	Sources, Namespaces []string
	// Notice is what agents are told with a search.
	Notice string
	Held   owner.HeldNotes
	// MoreHeld counts the notes of that revocation for which the page has no room.
	MoreHeld int
	Displays []keeper.Displayed
}

func (u user) memory(query url.Values) (_ any, err error) {
	p := memoryPage{Query: query.Get("q"), Filter: local.Filter{
		Label: tiers.Label(query.Get("label")), Source: query.Get("source"), Namespace: query.Get("namespace"),
		Status: tiers.Status(query.Get("status")), Newest: true, After: number(query, "after"),
	}}
	if p.Query != "" {
		p.Notice = u.SearchNotice()
		p.Blocks, err = u.Find(p.Query, p.Filter, pageRows)
	} else if p.Blocks, err = u.List(p.Filter, pageRows+1); len(p.Blocks) > pageRows {
		p.Blocks = p.Blocks[:pageRows]
		p.Older = with("memory", query, "after", p.Blocks[pageRows-1].Seq)
	}
	if err != nil {
		return nil, err
	}
	if p.Sources, err = u.Sources(maxSources); err != nil {
		return nil, err
	}
	if p.Namespaces, err = u.Namespaces(); err != nil {
		return nil, err
	}
	if len(query) > 0 && !query.Has("held") {
		return p, nil // held notes would push what was asked for off the screen
	}
	if p.Held, err = u.Held(number(query, "held")); err != nil {
		return nil, err
	}
	if p.MoreHeld = max(len(p.Held.Notes)-pageRows, 0); p.MoreHeld > 0 {
		p.Held.Notes = p.Held.Notes[:pageRows]
	}
	p.Displays, err = u.Displays(queueRows)
	return p, err
}

// restore confirms held notes. Blocks never change, so their ids are what was displayed.
func (u user) restore(r *http.Request) (outcome, error) {
	ids := r.PostForm["note"]
	if len(ids) == 0 {
		return outcome{}, fmt.Errorf("%w: tick the notes to restore", gate.ErrInvalid)
	}
	for _, id := range ids {
		if note, err := u.Show(id); err != nil {
			return outcome{}, err
		} else if !note.Held {
			return outcome{}, stale{"One of those notes is no longer held, so nothing was restored.", "memory"}
		}
	}
	outcomes, err := u.ConfirmBatch(tiers.Read, ids...)
	states := map[gate.State]int{}
	for _, o := range outcomes {
		states[o.State]++
	}
	message := fmt.Sprintf("Restored %s.", count(states[gate.Accepted], "note"))
	if skipped := states[gate.Rejected]; skipped > 0 {
		message += fmt.Sprintf(" Skipped %d whose text was rejected or taken back: answer each under Review.", skipped)
	}
	if waiting := states[gate.Waiting]; waiting > 0 {
		message += fmt.Sprintf(" For %d, policy wants other reviewers too.", waiting)
	}
	return outcome{Message: message, Next: "memory"}, err
}

type blockPage struct {
	keeper.Shown
	Graph graph
}

func (u user) block(query url.Values) (any, error) {
	shown, err := u.Show(query.Get("id"))
	if err != nil {
		return nil, err
	}
	return blockPage{shown, drawLineage(shown.Lineage)}, nil
}
