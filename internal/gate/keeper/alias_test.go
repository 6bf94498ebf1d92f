package keeper

import (
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

func (w *world) rowsWith(text string) (keys []string) {
	for key, value := range w.rows() {
		if strings.Contains(key+value, text) {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestReadingAboutSomeoneErasedDoesNotStoreTheirName(t *testing.T) {
	const name = "ana@example.com"
	w := newHostWorld(t)
	general := w.trusts("wiki", calcFact)
	must(w.Remember(gate.Memory{Text: "Lives in Berlin.", Subject: name}))
	must(w.EraseSubjects([]string{name}, "", false))

	p, scope := w.talkIn(openAgent, gate.Session{Subject: name}), tiers.Scope{Subject: name}
	equal(t, "found", p.finds("calc Berlin"), calcFact)
	p.expect(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: general})
	p.handle(gate.Op{Op: gate.Recall, ID: "mabsent"})
	p.do(gate.Op{Op: gate.Forget, ID: "mabsent"})
	must(p.Items(ItemQuery{Query: "Berlin"}))
	must(p.Memories(t.Context(), MemoryQuery{Query: "Berlin"}))
	must(p.DeleteMemories("", Occasion{}))
	must(0, p.DeleteItem([]string{"users"}))
	must(w.Announce(openAgent, scope, Announcement{Session: "s"}))
	has(t, must(w.Context(openAgent, scope, Prompt{Session: "s", Text: calcPrompt})), "calc", true)
	must(w.Announce(openAgent, scope, Announcement{Session: "s", Call: "1"}))
	must(must(p.Join("", "1")).Do(t.Context(), gate.Op{Op: gate.Search, Query: "calc"}))
	equal(t, "rows with the name", w.rowsWith(name))
	for _, e := range must(w.Audit(AuditFilter{Event: "release"}, -1)) { // a row has its entry in base 64
		equal(t, "an entry's subject", []string{e.Subject}, "")
	}
	if _, err := w.Conversation(openAgent, gate.Session{ID: "1", Subject: "bo"}); err == nil {
		t.Error("the conversation went on with another subject")
	}

	note := p.writes("She is back.")
	p.finds("calc")
	equal(t, "once she is known", []string{must(w.Audit(AuditFilter{}, 1))[0].Subject}, name)
	equal(t, "held with what was read before", w.revokes("wiki").Quarantined, note)
	must(w.EraseSubjects([]string{name}, "", false))
	equal(t, "rows with the name or the alias", append(w.rowsWith(name), w.rowsWith(w.alias(name))...))
}
