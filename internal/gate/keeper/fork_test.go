package keeper

import (
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/tiers"
)

func TestForkHasReadWhatItsParentHad(t *testing.T) {
	for name, c := range map[string]struct {
		forks    []Fork
		inherits bool
	}{
		"of a named session":     {[]Fork{{Session: "new", Of: "old"}}, true},
		"of an unnamed one":      {[]Fork{{Session: "new"}}, true},
		"of a fork":              {[]Fork{{Session: "middle", Of: "old"}, {Session: "new", Of: "middle"}}, true},
		"that is called resumed": {[]Fork{{Session: "new", Resumed: true}}, true},
		"of another session":     {[]Fork{{Session: "new", Of: "other"}}, false},
		"resumed, and no fork":   {[]Fork{{Session: "new", Of: "other"}, {Session: "new", Resumed: true}}, false},
	} {
		for _, source := range []string{"host:evil.example", "host:anywhere", "tool:passport"} {
			t.Run(name+" "+source, func(t *testing.T) {
				w := newWorld(t).profiled(profiles)
				connection := w.talk(guardedAgent)
				connection.from("old", "").runs("passport", `{}`)
				must(0, w.ReportOutput(guardedAgent, tiers.Scope{}, "old", "a page", "evil.example"))
				must(0, w.ReportOutput(guardedAgent, tiers.Scope{}, "", "a file", "anywhere"))
				for _, fork := range c.forks {
					must(0, w.ReportFork(guardedAgent, tiers.Scope{}, fork))
				}
				fork := w.talk(guardedAgent).from("new", "")
				if c.inherits {
					fork.waits(decide.ReadPrivate, "mail", `{"to":"ann@example.com"}`)
				} else {
					fork.runs("mail", `{"to":"ann@example.com"}`)
				}
				note := fork.do(gate.Op{Op: gate.Write, Text: "The number is 7."}).ID
				w.revokes(source)
				equal(t, "held", []bool{w.block(note).Held}, c.inherits)
			})
		}
	}
}

func TestForkTakesNothingFromAnotherSubject(t *testing.T) {
	w := newWorld(t).profiled(profiles)
	planner{must(w.Conversation(guardedAgent, gate.Session{ID: "other", Subject: "ann"})), w}.runs("passport", `{}`)
	must(0, w.ReportFork(guardedAgent, tiers.Scope{}, Fork{Session: "new"}))
	w.talk(guardedAgent).from("new", "").runs("mail", `{"to":"ann@example.com"}`)
}
