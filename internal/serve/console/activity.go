package console

import (
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/tiers/local"
)

func init() {
	page("activity", "activity", people.Reader, colleague.activity)
	page("why", "activity", people.Reader, colleague.why)
}

type activityPage struct {
	Filter   keeper.ActivityFilter
	From, To string
	Rows     []activityRow
	Older    string
	// Whole means that the person sees every entry, so that their numbers tell nothing more.
	Whole bool
}

type activityRow struct {
	keeper.Act
	What, Why string
}

func (u colleague) activity(query url.Values) (_ any, err error) {
	p := activityPage{From: query.Get("from"), To: query.Get("to"), Whole: u.Person().Is(people.Owner), Filter: keeper.ActivityFilter{
		Agent: query.Get("agent"), Tool: query.Get("tool"), Event: local.Event(query.Get("event")),
		Result: query.Get("result"), Before: number(query, "before"),
	}}
	if at := number(query, "at"); at > 0 && p.Filter.Before == 0 {
		p.Filter.Before = at + 1
	}
	if p.Filter.Since, err = midnight(query, "from", 0); err != nil {
		return nil, err
	}
	if p.Filter.Until, err = midnight(query, "to", 1); err != nil {
		return nil, err
	}
	acts, err := u.Activity(p.Filter, pageRows+1)
	if len(acts) > pageRows {
		acts = acts[:pageRows]
		p.Older = with("activity", query, "before", acts[pageRows-1].Seq)
	}
	for _, act := range acts {
		what, why := inWords(act.Entry)
		p.Rows = append(p.Rows, activityRow{act, what, why})
	}
	return p, err
}

// midnight returns when a day begins for the browser, which sends its offset from UTC in minutes with each date.
func midnight(query url.Values, field string, daysLater int) (time.Time, error) {
	if query.Get(field) == "" {
		return time.Time{}, nil
	}
	minutes, _ := strconv.Atoi(query.Get(field + "-offset"))
	day, err := time.ParseInLocation(time.DateOnly, query.Get(field), time.FixedZone("", 60*minutes))
	if err != nil {
		return day, fmt.Errorf("%w: write a date such as 2026-03-31", gate.ErrInvalid)
	}
	return day.AddDate(0, 0, daysLater), nil
}

type whyPage struct {
	Call      local.Entry
	Arguments []argument
}

func (whyPage) PageTitle() string { return "Why a call was allowed" }

type argument struct {
	keeper.ArgumentTrace
	Graph graph
}

func (u colleague) why(query url.Values) (any, error) {
	trace, err := u.Why(number(query, "call"))
	p := whyPage{Call: trace.Call}
	for _, traced := range trace.Arguments {
		p.Arguments = append(p.Arguments, argument{traced, drawLineage(traced.Lineage)})
	}
	return p, err
}
