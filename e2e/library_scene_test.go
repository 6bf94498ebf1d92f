package e2e

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func query(page, key, value string) string { return page + "?" + key + "=" + url.QueryEscape(value) }

// A libraryScene is what [stage] has made for the pages of Library and Review.
type libraryScene struct {
	*peer
	write                       func(plain string) string
	source, note, call, variant string
}

type listedDocument struct{ ID, Name, Pending string }

func (p *peer) documentsOf(source string) []listedDocument {
	return ask[[]listedDocument](p, "sources", source)
}

const feeTable = "\n\n| Card | Fee | Waived |\n| --- | --- | --- |\n| Gold | 90 euros | in the first year |\n| Green | none | |\n"

func (s libraryScene) pages() map[string]string {
	folder := s.t.TempDir()
	edit := func(fee string) {
		putFile(s.t, filepath.Join(folder, "cards.md"), "# "+s.write("Card fees")+"\n\nA replacement card costs **"+fee+"**, and arrives within a week."+feeTable+
			"\n## Disputes\n\n1. Freeze the card.\n2. Open a case with `open_dispute`, as [the guide](https://intranet.example/disputes) says.\n")
		s.run("import", folder, "--source", "handbook")
	}
	edit("10 euros")
	s.run("confirm", "--source", "handbook", "--yes")
	putFile(s.t, filepath.Join(folder, "travel.md"), "# "+s.write("Travel notices")+"\n\nNone is needed.")
	edit("15 euros")
	customer := s.write("ana")
	s.run("remember", s.write("Prefers to be called after six"), "--subject", customer)
	documents := s.documentsOf("handbook")
	s.run("remember", s.write("A lost card is frozen at once"))
	rule := ask[struct{ ID string }](s.peer, "remember", s.write("A lost card is replaced within five days")).ID
	s.mcp("").call("ack", "memory_flag", arguments{"id": rule, "reason": s.write("The courier now quotes seven"), "text": s.write("A lost card is replaced within seven days")})
	queue := s.waitingAtGate()
	correction := queue[slices.IndexFunc(queue, func(p struct{ ID, Use, Text string }) bool { return strings.Contains(p.Text, "seven days") })].ID
	pages := map[string]string{
		"review-call": query("review", "id", s.call), "review-claim": query("review", "id", s.variant),
		"review-change": query("review", "id", documents[0].Pending) + "&source=handbook", "decisions": "decisions", "held": "held",
		"library": "library?state=any", "library-search": query("library", "q", "card fees") + "&state=any", "text": query("text", "id", documents[0].ID),
		"edit": query("edit", "id", documents[0].ID), "share": query("share", "id", documents[0].ID), "customer": query("customer", "subject", customer),
		"block": query("block", "id", s.note), "revoke": query("revoke", "target", s.source), "erase-customer": query("erase-customer", "subject", customer),
		"review-correction": query("review", "id", correction), "customers": "customers",
		"supersede": query("supersede", "target", rule), "erase": query("erase", "target", documents[0].ID),
	}
	if s.write("") == "" { // these show nothing that others wrote
		pages["add"], pages["upload"], pages["rest"] = "add", "add?kind=upload", "rest?source=handbook"
	}
	corpus := filepath.Join("..", "..", "shared", "corpus")
	if _, err := os.Stat(corpus); err == nil && os.Getenv("WITAN_SCREENSHOTS") != "" && s.write("") == "" {
		s.run("import", filepath.Join(corpus, "banking.jsonl"), "--source", "banking")
		s.run("confirm", "--source", "banking", "--yes")
		s.run("import", filepath.Join(corpus, "policies"), "--source", "policies")
		banking := s.documentsOf("banking")
		long := banking[slices.IndexFunc(banking, func(d listedDocument) bool { return d.Name > "banking.jsonl#doc_credit" })]
		pages["library"], pages["library-source"], pages["text-corpus"] = "library", "library?source=banking", query("text", "id", long.ID)
		pages["review-source"] = query("review", "id", s.documentsOf("policies")[0].Pending) + "&source=policies"
	}
	return pages
}
