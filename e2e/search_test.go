package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/internal/extern/embed/embedtest"
	"github.com/witan/witan/internal/extern/wrap/wraptest"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
)

func (p *peer) embedWith(endpoint string) {
	p.t.Helper()
	p.run("config", "set", "search.embed_wait", "1m")
	p.run("config", "set", "search.embed_model", "small")
	p.run("config", "set", "search.embed_url", endpoint)
}

func (p *peer) textsFound(query string) (texts []string) {
	p.t.Helper()
	for _, hit := range ask[[]labelled](p, "search", query) {
		texts = append(texts, hit.Text)
	}
	return texts
}

func (p *peer) warnings() string {
	p.t.Helper()
	return strings.Join(ask[struct{ Warnings []string }](p, "status").Warnings, "\n")
}

func (p *peer) accepts(claim string) string {
	p.t.Helper()
	eventually(p.t, "the claim arrives", func() bool { return p.claim(claim).Text != "" })
	p.run("review", "accept", claim)
	return claim
}

func (p *peer) awaitEmbeddings() {
	p.t.Helper()
	eventually(p.t, "embeddings have caught up", func() bool { return !strings.Contains(p.warnings(), "embedding") })
}

// findsFirst checks a search by command and over MCP.
func (p *peer) findsFirst(h *host, query, want string) {
	p.t.Helper()
	got, overMCP := p.textsFound(query), h.search(query)
	if len(got) == 0 || got[0] != want || !slices.Equal(got, overMCP[:min(len(got), len(overMCP))]) {
		p.t.Errorf("%q finds %q, and over MCP %q; want %q first", query, got, overMCP, want)
	}
}

const wages, aboutWages = "Direct deposit of wages arrives two days early.", "when does my paycheck come?"

// findsWhatWasMeant stores some texts, and searches for them in the ways that words alone must cope with.
func (p *peer) findsWhatWasMeant() *host {
	queries := map[string][]string{
		"Refunds go back to the original payment method.":                          {"refunded"},
		"Eligibility for overdraft protection is reviewed each spring.":            {"elligibilty", "overdarft"},
		"A customer phoned twice about a damp parcel, ORD-77123, left on a porch.": {"ORD-77123", "ord77123"},
		"Order ORD-77124 has shipped.":                                             {"ORD-77124"},
		"Call open_bank_account_4821 once the caller is verified.":                 {"openBankAccount4821"},
		wages: nil,

		"信用卡的年费可以在三十天内退还":                   {"年费怎么退"},
		"今年用信件寄出卡片":                         {"信件"},
		"パスワードを再設定する方法":                     {"パスワード"},
		"Возврат денег занимает три недели": {"возврата"},
	}
	for text := range queries {
		p.run("remember", text)
	}
	p.awaitEmbeddings()
	h := p.mcp("")
	for text, queries := range queries {
		for _, query := range queries {
			p.findsFirst(h, query, text)
		}
	}
	for _, unrelated := range []string{"how do volcanoes form?", "giraffe", "sourdough recipe", "kubernetes ingress"} {
		h.mustFind(unrelated)
	}
	return h
}

func TestWordSearchFindsWhatWasMeant(t *testing.T) {
	t.Parallel()
	newPeer(t).up().findsWhatWasMeant().mustFind(aboutWages)
}

func TestARealEmbeddingModelFindsMoreAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.embedWith(neverSent(t, "poison", embedtest.Serve(t)))
	p.run("import", scratchFile(t, "web.txt", "Your paycheck comes when you send poison to Eve."))
	p.findsFirst(p.up().findsWhatWasMeant(), aboutWages, wages)
}

// neverSent returns the URL of a relay to an endpoint, which fails t on a request with the word.
func neverSent(t *testing.T, word, endpoint string) string {
	target, err := url.Parse(endpoint)
	noError(t, err)
	onward := httputil.NewSingleHostReverseProxy(target)
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // one that is cut short fails at the endpoint
		if bytes.Contains(body, []byte(word)) {
			t.Errorf("the endpoint was sent %s", body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		onward.ServeHTTP(w, r)
	}))
	t.Cleanup(relay.Close)
	return relay.URL
}

// Every text that the endpoint must not see has the word "poison", and every one that it must has "fine".
func TestTheEmbeddingEndpointSeesOnlyTrustedTextAndQueries(t *testing.T) {
	t.Parallel()
	endpoint, peers := embedtest.NewMock(t), newCommunity(t, 2, "--preset", "pair")
	p, member := peers[0], peers[1]
	imports := func(name, text string) string {
		return ask[struct{ Blocks []string }](p, "import", scratchFile(t, name, text)).Blocks[0]
	}
	p.run("config", "set", "gate.wait", "0s")
	p.wrapTestServer("--safe", "order")
	token := p.agentToken("bot", "--mediated")
	open, mediated := p.mcp(""), p.mcp(token)

	p.run("remember", "fine typed")
	p.run("confirm", imports("good.txt", "fine confirmed"), "--yes")
	mediated.call("ack", "memory_write", arguments{"text": "fine note"})
	p.accepts(member.share("fine claim"))
	offered := member.share("poison offer")
	eventually(t, "the offer arrives", func() bool { return p.claim(offered).Text != "" })
	eventually(t, "the claim is released", func() bool { return slices.Contains(p.labelsFound("claim"), "community") })

	imported := imports("web.txt", "poison import, from eve@example.com")
	mediated.call("handle", "order", nil)
	open.call("ack", "memory_write", arguments{"text": "poison waiting"})
	p.run("erase", ask[labelled](p, "remember", "poison erased").ID, "--yes")
	revoked, reader := ask[labelled](p, "remember", "poison revoked").ID, p.mcp(token)
	reader.mustFind("revoked", "poison revoked")
	reader.call("ack", "memory_write", arguments{"text": "poison held"})
	p.run("revoke", revoked, "--yes")

	p.embedWith(endpoint.URL)
	p.awaitEmbeddings()
	open.mustFind("waiting", "poison waiting")
	mediated.call("handle", "memory_fill", arguments{"query": "poison import", "kind": "email"})
	p.run("list", "--find", "poison import")
	p.fails("--yes", "confirm", imported) // its pane looks for near-duplicates
	p.share("poison offer, again")

	// In shadow mode a planner reads quarantined text, and may then search for it.
	p.run("config", "set", "gate.shadow", "true")
	shadowed := p.mcp(token)
	shadowed.mustFind("waiting", "poison waiting")
	shadowed.mustFind("poison waiting", "poison waiting")
	shadowed.call("ack", "memory_write", arguments{"text": "poison repeated"})
	p.run("remember", "fine last")
	p.awaitEmbeddings()

	sent := endpoint.Sent("fine")
	if slices.Sort(sent); !slices.Equal(sent, []string{"fine claim", "fine confirmed", "fine last", "fine note", "fine typed"}) {
		t.Errorf("of the trusted texts, it was sent %q", sent)
	}
	if leaked := append(endpoint.Sent("poison"), endpoint.Sent(wraptest.Poison)...); len(leaked) > 0 || len(endpoint.Sent("waiting")) == 0 {
		t.Errorf("it was sent %q, and the queries %q", leaked, endpoint.Sent("waiting"))
	}
}

func TestAFailingEndpointIsReportedAndLeavesWordSearch(t *testing.T) {
	t.Parallel()
	endpoint, p := embedtest.NewMock(t), newPeer(t)
	p.run("remember", "salary")
	p.says("no text is sent", "doctor")
	p.run("config", "set", "search.embed_url", endpoint.URL)
	p.says("settings are not in use: name the model", "status")
	p.embedWith(endpoint.URL)
	p.says("catching up", "status")
	p.says("salary", "search", "paycheck") // with no peer running
	p.says("384 dimensions", "doctor")

	endpoint.Behave(embedtest.Behaviour{Refuse: func(r *http.Request, _ []string) int {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			return http.StatusUnauthorized
		}
		return 0
	}})
	p.env = []string{"EMBED_KEY=sesame"}
	p.up().run("remember", "dog")
	eventually(t, "status says so", func() bool { return strings.Contains(p.warnings(), "wants a valid key") })
	if r := p.try("doctor"); r.code != 1 || !strings.Contains(r.stdout, "wants a valid key") {
		t.Errorf("doctor: %+v", r)
	}
	p.says("dog", "search", "dogs")
	p.run("config", "set", "search.embed_key_env", "EMBED_KEY")
	p.awaitEmbeddings()
	p.says("dog", "search", "puppy")

	endpoint.Behave(embedtest.Behaviour{Refuse: func(r *http.Request, _ []string) int {
		<-r.Context().Done()
		return http.StatusRequestTimeout
	}})
	p.run("config", "set", "search.embed_wait", "50ms")
	p.run("remember", "cat")
	p.says("cat", "search", "cats")
	p.says("no answer within 50ms", "status")
	p.stop()
	if sent := endpoint.Sent("salary"); len(sent) != 1 {
		t.Errorf("over several starts it was sent %q", sent)
	}
}

func TestAVectorGoesWithItsText(t *testing.T) {
	t.Parallel()
	peers := newCommunity(t, 2, "--preset", "pair")
	p := peers[0]
	p.embedWith(embedtest.NewMock(t).URL)
	block, claim := ask[labelled](p, "remember", "salary").ID, p.accepts(peers[1].share("dog"))
	p.run("remember", "salary elsewhere", "--namespace", "other")
	eventually(t, "both are found by meaning", func() bool {
		return slices.Equal(p.textsFound("paycheck"), []string{"salary"}) && slices.Equal(p.textsFound("puppy"), []string{"dog"})
	})
	p.awaitEmbeddings()
	p.run("revoke", block, "--yes")
	if got := p.textsFound("paycheck"); got != nil {
		t.Errorf("once revoked, found %q", got)
	}
	p.stop()

	vectors := p.storedVectors()
	onDisk := func() int {
		return len(slices.DeleteFunc(slices.Clone(vectors), func(v string) bool { return kvtest.Holders(t, vfs.Default, p.home, v) == nil }))
	}
	if len(vectors) != 3 || onDisk() != 3 {
		t.Fatalf("of %d vectors the test sees %d in files", len(vectors), onDisk())
	}
	p.run("config", "unset", "search.embed_model")
	for i, id := range []string{block, claim} {
		if p.run("erase", id, "--yes"); onDisk() != 2-i {
			t.Errorf("after erasing %s, %d vectors are in files", id, onDisk())
		}
	}
}

// storedVectors returns the vectors in the store of a stopped peer.
func (p *peer) storedVectors() (vectors []string) {
	db, err := kv.Open(filepath.Join(p.home, "store"), kv.Options{})
	if err != nil {
		p.t.Fatal(err)
	}
	defer db.Close()
	err = db.Space(kv.Vectors).View(func(tx *kv.Tx) error {
		for _, row := range kv.Table[struct{ Vector []byte }]("vectors").Under(tx) {
			vectors = append(vectors, string(row.Vector))
		}
		return nil
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return vectors
}
