package console

import (
	"net/url"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/tiers/local"
)

func init() {
	page("activity", "activity", people.Owner, user.activity)
	page("why", "activity", people.Owner, user.why)
}

type activityPage struct {
	Filter  keeper.AuditFilter
	Entries []local.Entry
	Older   string
}

func (u user) activity(query url.Values) (_ any, err error) {
	p := activityPage{Filter: keeper.AuditFilter{
		Agent: query.Get("agent"), Tool: query.Get("tool"), Event: local.Event(query.Get("event")),
		Result: query.Get("result"), Before: number(query, "before"),
	}}
	if at := number(query, "at"); at > 0 && p.Filter.Before == 0 {
		p.Filter.Before = at + 1
	}
	if p.Entries, err = u.Audit(p.Filter, pageRows+1); len(p.Entries) > pageRows {
		p.Entries = p.Entries[:pageRows]
		p.Older = with("activity", query, "before", p.Entries[pageRows-1].Seq)
	}
	return p, err
}

type whyPage struct {
	Call      local.Entry
	Arguments []argument
}

type argument struct {
	keeper.ArgumentTrace
	Graph graph
}

func (u user) why(query url.Values) (any, error) {
	trace, err := u.Why(number(query, "call"))
	p := whyPage{Call: trace.Call}
	for _, traced := range trace.Arguments {
		p.Arguments = append(p.Arguments, argument{traced, drawLineage(traced.Lineage)})
	}
	return p, err
}
