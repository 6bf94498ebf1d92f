package keeper

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

func TestOnlyWhatIsTrustedForReadingNowMayBeEmbedded(t *testing.T) {
	w := newWorld(t)
	c := w.joins()
	w.talk(mediatedAgent).expect(gate.ReplyPending, calling("send", `{"to":"bob"}`))
	forTool := w.answers(gate.Accept).Blocks[0]
	ids := []string{
		w.types("typed"), w.trusts("manual", "confirmed"), w.talk(mediatedAgent).writes("note"),
		c.has("c1", tiers.Read, "released", shared.Claim{Released: true}).ID.String(),

		"unknown", w.imports("web", "import")[0], w.talk(openAgent).writes("waiting"),
		forTool,
		must(w.Remember(gate.Memory{Text: "expired", Expires: w.now().Add(time.Minute)})).ID,
		w.trusts("wiki", "revoked"), w.trusts("manual", "suspended"),
		c.has("c2", tiers.Read, "suspended", shared.Claim{Own: quorum.Accept, Status: quorum.Disputed}).ID.String(),
		c.has("c3", tiers.Read, "offer", shared.Claim{}).ID.String(),
		c.has("c4", tiers.Read, "objected", shared.Claim{Released: true, Own: quorum.Reject}).ID.String(),
		c.has("c5", "tool:send.to", "released for a tool", shared.Claim{Released: true}).ID.String(),
	}
	reader := w.talk(mediatedAgent)
	equal(t, "search", reader.finds("revoked"), "revoked")
	ids = append(ids, reader.writes("held"))
	w.revokes("wiki")
	w.pass(time.Hour)
	for _, shadow := range []bool{false, true} {
		w.Configure(func(s *Setup) { s.Shadow = shadow })
		texts := slices.DeleteFunc(must(w.TrustedTexts(ids)), func(text string) bool { return text == "" })
		equal(t, "texts", texts, "typed", "confirmed", "note", "released")
	}
}

// indexSpy notes the documents that it is asked to find vectors for.
type indexSpy struct{ ids []string }

func (s *indexSpy) Meaning(_ context.Context, _ string, indexes []*search.Index) search.Meaning {
	for _, index := range indexes {
		if index != nil {
			s.ids = append(s.ids, index.Unembedded("m", 100)...)
		}
	}
	return search.Meaning{}
}

func TestAWaitingNoteGetsNoVector(t *testing.T) {
	w, spy := newWorld(t), new(indexSpy)
	w.Configure(func(s *Setup) { s.Embedder = spy })
	typed, p := w.types("typed"), w.talk(openAgent)
	p.writes("waiting")
	equal(t, "search", p.finds("waiting"), "waiting")
	equal(t, "documents", spy.ids, typed)
}
