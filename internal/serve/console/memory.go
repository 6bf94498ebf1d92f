package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

type memoryPage struct {
	Query               string
	Filter              local.Filter
	Blocks              []tiers.Block
	Older               string // the next page's address
	Sources, Namespaces []string
	Held                []tiers.Block
	Displays            []keeper.Displayed
}

func (u user) memory(query url.Values) (_ any, err error) {
	p := memoryPage{Query: query.Get("q"), Filter: local.Filter{
		Label: tiers.Label(query.Get("label")), Source: query.Get("source"), Namespace: query.Get("namespace"),
		Status: tiers.Status(query.Get("status")), Newest: true, After: number(query, "after"),
	}}
	if p.Query != "" {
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
	if len(query) > 0 {
		return p, nil // held notes would push what was asked for off the screen
	}
	if p.Held, err = u.List(local.Filter{Held: true}, pageRows); err != nil {
		return nil, err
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
	outcomes, err := u.Confirm(tiers.Read, ids...)
	if slices.ContainsFunc(outcomes, func(o gate.Outcome) bool { return o.State == gate.Waiting }) {
		return outcome{Message: othersWanted, Next: "memory"}, err
	}
	return outcome{Message: fmt.Sprintf("Restored %s.", count(len(ids), "note")), Next: "memory"}, err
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

type revocationPage struct {
	Target string
	gate.Revocation
	Seal string
	// Rows is one page of all that will go.
	Rows []affectedBlock
	More string
}

type affectedBlock struct {
	tiers.Block
	Becomes string
}

func (u user) revocation(query url.Values) (any, error) {
	target := query.Get("target")
	preview, err := u.PreviewRevoke(target)
	if err != nil {
		return nil, err
	}
	p := revocationPage{Target: target, Revocation: preview, Seal: seal(preview)}
	// Notes first: they are what an owner is least likely to expect.
	all := slices.Concat(preview.Quarantined, preview.Invalidated)
	from := int(min(number(query, "from"), uint64(len(all))))
	to := min(from+pageRows, len(all))
	if to < len(all) {
		p.More = with("revoke", query, "from", to)
	}
	for i := from; i < to; i++ {
		shown, err := u.Show(all[i])
		if err != nil {
			return nil, err
		}
		row := affectedBlock{shown.Block, "invalid"}
		if i < len(preview.Quarantined) {
			row.Becomes = "held"
		}
		p.Rows = append(p.Rows, row)
	}
	return p, nil
}

func (u user) revoke(r *http.Request) (outcome, error) {
	target := r.PostFormValue("target")
	preview, err := u.PreviewRevoke(target)
	if err != nil {
		return outcome{}, err
	}
	if seal(preview) != r.PostFormValue("seal") {
		return outcome{}, stale{"What would go has changed since it was shown, so nothing was revoked.", link("revoke", "target", target)}
	}
	done, err := u.Revoke(r.Context(), target)
	message := fmt.Sprintf("Revoked: %s invalid, %s held, %d rebuilt.",
		count(len(done.Invalidated), "block"), count(len(done.Quarantined), "note"), len(done.Rebuilt))
	return outcome{Message: message, Next: "memory"}, err
}
