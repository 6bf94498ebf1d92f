package console

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/tiers"
)

func init() {
	page("revoke", "memory", people.Owner, revoking.preview)
	page("supersede", "memory", people.Owner, superseding.preview)
	form("revoke", people.Owner, revoking.perform)
	form("supersede", people.Owner, superseding.perform)
}

// A takeBack is one way to take text back: a page that shows what would go, and the action on it.
type takeBack struct {
	verb    string
	foresee func(*owner.Owner, keeper.Target) (gate.Revocation, error)
	do      func(*owner.Owner, context.Context, keeper.Target) (gate.Revocation, error)
}

var (
	revoking    = takeBack{"revoke", (*owner.Owner).PreviewRevoke, (*owner.Owner).Revoke}
	superseding = takeBack{"supersede", (*owner.Owner).PreviewSupersede, (*owner.Owner).Supersede}
)

type takeBackPage struct {
	Verb   string
	Target keeper.Target
	gate.Revocation
	// Sent are the calls that reached their tool, or may have.
	Sent []uint64
	Seal string
	// Rows is one page of all that will go.
	Rows []affectedBlock
	More string
}

type affectedBlock struct {
	tiers.Block
	Becomes string
}

func targetOf(form url.Values) keeper.Target {
	return keeper.Target{Name: form.Get("target"), Scope: tiers.Scope{Namespace: form.Get("namespace"), Subject: form.Get("subject")}}
}

func (t takeBack) preview(u user, query url.Values) (any, error) {
	preview, err := t.foresee(u.Owner, targetOf(query))
	if err != nil {
		return nil, err
	}
	p := takeBackPage{Verb: t.verb, Target: targetOf(query), Revocation: preview, Seal: seal(preview)}
	p.Sent = slices.DeleteFunc(slices.Clone(p.Calls), func(call uint64) bool { return slices.Contains(p.Unsent, call) })
	// Notes first: they are what an owner is least likely to expect.
	all := slices.Concat(preview.Quarantined, preview.Invalidated, preview.Superseded)
	from := int(min(number(query, "from"), uint64(len(all))))
	to := min(from+pageRows, len(all))
	if to < len(all) {
		p.More = with(t.verb, query, "from", to)
	}
	for i := from; i < to; i++ {
		shown, err := u.Show(all[i])
		if err != nil {
			return nil, err
		}
		row := affectedBlock{shown.Block, string(tiers.Invalid)}
		if i < len(preview.Quarantined) {
			row.Becomes = "held"
		} else if len(preview.Superseded) > 0 {
			row.Becomes = string(tiers.Superseded)
		}
		p.Rows = append(p.Rows, row)
	}
	return p, nil
}

func (t takeBack) perform(u user, r *http.Request) (outcome, error) {
	target := targetOf(r.PostForm)
	preview, err := t.foresee(u.Owner, target)
	if err != nil {
		return outcome{}, err
	}
	if seal(preview) != r.PostFormValue("seal") {
		again := link(t.verb, "target", target.Name, "namespace", target.Scope.Namespace, "subject", target.Scope.Subject)
		return outcome{}, stale{"What would go has changed since it was shown, so nothing was " + t.verb + "d.", again}
	}
	done, err := t.do(u.Owner, r.Context(), target)
	message := fmt.Sprintf("Revoked: %s invalid, %s held, %d rebuilt.",
		count(len(done.Invalidated), "block"), count(len(done.Quarantined), "note"), len(done.Rebuilt))
	if t.verb == superseding.verb {
		message = fmt.Sprintf("Superseded %s.", count(len(done.Superseded), "block"))
	}
	return outcome{Message: message, Next: "memory"}, err
}
