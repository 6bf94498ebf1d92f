package keeper

import (
	"fmt"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/tiers"
)

func (p planner) announces(a Announcement) Announced {
	return must(p.w.Announce(p.Agent, p.scope(), a))
}

// from returns where the connection p puts a call that was announced.
func (p planner) from(session, prompt string) planner {
	p.announces(Announcement{Session: session, Call: "call", Prompt: prompt})
	return planner{must(p.Join("", "call")), p.w}
}

// unannounced returns where it puts one whose hook failed.
func (p planner) unannounced(session string) planner {
	return planner{must(p.Join(session, "call")), p.w}
}

func (p planner) prompted(id, text string, tools ...string) planner {
	must(p.SetRequest(decide.Owner, gate.Request{ID: id, Text: text, Tools: tools}))
	return p
}

func TestPromptsTaskEndsAtACallThatDoesNotServeIt(t *testing.T) {
	for name, next := range map[string]func(planner) planner{
		"another prompt":     func(c planner) planner { return c.from("s", "p2") },
		"one that's untyped": func(c planner) planner { return c.from("s", "") },
		"a failed hook":      func(c planner) planner { return c.unannounced("s") },
		"a prompt's hook": func(c planner) planner {
			c.announces(Announcement{Session: "s"})
			return c.from("s", "p1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			connection := newWorld(t).profiled(profiles).talk(guardedAgent)
			connection.from("s", "p1").prompted("p1", "Delete draft.txt")
			connection.from("s", "p1").runs("delete", `{"id":"draft.txt"}`)
			next(connection).prompted("p1", "Delete draft.txt").waits(decide.NoAuthority, "delete", `{"id":"draft.txt"}`)
		})
	}
}

func TestRepeatingOrEndingARequestWidensNothing(t *testing.T) {
	connection := newWorld(t).profiled(profiles).talk(guardedAgent)
	connection.from("s", "p").prompted("p", "Refund her", "refund").runs("refund", `{"amount":60}`)
	connection.from("s", "p").prompted("p", "Refund her", "refund").waits(decide.OverTotal, "refund", `{"amount":60}`)
	connection.from("s", "").waits(decide.NotInTask, "mail", `{"to":"ann@example.com"}`)
}

func TestCallThatTwoSessionsAnnouncedIsJoinedToNeither(t *testing.T) {
	connection := newWorld(t).talk(guardedAgent)
	connection.announces(Announcement{Session: "a", Call: "call"})
	if connection.from("b", "").Conversation != connection.Conversation {
		t.Error("it was joined")
	}
	connection.announces(Announcement{Session: "a", Call: "call"})
	if connection.from("a", "").Conversation == connection.Conversation {
		t.Error("a second hook of the same session kept it from being joined")
	}
}

func TestCallIsNotJoinedOnAStaleOrUnsureWord(t *testing.T) {
	w := newWorld(t)
	connection := w.talk(guardedAgent)
	joined := func() bool { return connection.unannounced("").Conversation != connection.Conversation }
	connection.announces(Announcement{Session: "denied", Call: "call"})
	w.elapsed.Add(int64(announcedFor) + 1)
	stale := joined()
	connection.announces(Announcement{Session: "s", Call: "call", Unsure: true})
	unsure := joined()
	connection.announces(Announcement{Session: "s", Unsure: true})
	connection.announces(Announcement{Session: "s", Call: "call", Unsure: true})
	equal(t, "joined", []bool{stale, unsure, joined()}, false, false, true)
}

func TestOneHookIsFirstForAnEventInEachScope(t *testing.T) {
	w := newWorld(t)
	first := func(subject, event string) bool {
		return must(w.First(openAgent, tiers.Scope{Subject: subject}, event))
	}
	equal(t, "first", []bool{first("", "a"), first("", "a"), first("", "b"), first("ann", "a")}, true, false, true, true)
	w.elapsed.Add(int64(twinsApart) + 1)
	equal(t, "later", []bool{first("", "a")}, true)
}

func TestCallThatIsNotJoinedShedsNoMark(t *testing.T) {
	// Each case reads in one place, and goes on in another.
	for name, places := range map[string][2]func(planner) planner{
		"session to stray": {func(c planner) planner { return c.from("s", "") }, func(c planner) planner { return c.unannounced("") }},
		"stray to session": {
			func(c planner) planner { c.from("s", ""); return c.unannounced("") },
			func(c planner) planner { return c.w.talk(c.Agent).from("s", "") },
		},
		"stray to a new session": {func(c planner) planner { return c.unannounced("") }, func(c planner) planner { return c.from("s", "") }},
		"resumed session to stray": {
			func(c planner) planner { return c.w.talk(c.Agent).from("s", "") },
			func(c planner) planner { c.announces(Announcement{Session: "s"}); return c.unannounced("") },
		},
	} {
		for _, revokedFirst := range []bool{false, true} {
			t.Run(fmt.Sprint(name, revokedFirst), func(t *testing.T) {
				w := newWorld(t).profiled(profiles)
				connection := w.talk(guardedAgent)
				places[0](connection).runs("passport", `{}`)
				if revokedFirst {
					w.revokes("tool:passport")
				}
				later := places[1](connection)
				later.waits(decide.ReadPrivate, "mail", `{"to":"ann@example.com"}`)
				note := later.do(gate.Op{Op: gate.Write, Text: "The number is 7."}).ID
				if !revokedFirst {
					w.accepts(gate.Pane{ID: must(w.Panes(-1))[1].ID}, "")
					w.revokes("tool:passport")
				}
				equal(t, "found", w.talk(guardedAgent).finds("number"))
				if !w.block(note).Held {
					t.Error("the note does not depend on what was read")
				}
			})
		}
	}
}

func TestNewSessionOnAConnectionStartsClean(t *testing.T) {
	connection := newWorld(t).profiled(profiles).talk(guardedAgent)
	connection.from("old", "").runs("passport", `{}`)
	connection.from("new", "").runs("mail", `{"to":"ann@example.com"}`)
}

func TestReportCountsInItsSessionAndWhereNoneIsKnown(t *testing.T) {
	w := newWorld(t)
	connection := w.talk(openAgent)
	must(0, w.ReportOutput(openAgent, tiers.Scope{}, "", "a file", "anywhere"))
	must(0, w.ReportOutput(openAgent, tiers.Scope{}, "a", "a page", "evil.example"))
	w.revokes("host:evil.example")
	held := func(p planner, text string) bool { return w.block(p.do(gate.Op{Op: gate.Write, Text: text}).ID).Held }
	equal(t, "held", []bool{held(w.talk(openAgent).from("a", ""), "one"), held(connection.from("b", ""), "two"), held(connection, "three")}, true, false, true)
	if w.revokes("host:anywhere"); !held(connection.from("b", ""), "four") {
		t.Error("a session does not depend on a report that named none")
	}
}
