package console_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/serve/console"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A probe is a request about the namespace finance, in which every text has the word ZEBRA.
// Its reviewer must succeed with it, which shows that nobody else is refused by accident.
type probe struct {
	// page is asked for or, if the route is a form, gives that its hidden fields. A word in capitals stands for an id.
	page string
	// fields are the form's others.
	fields string
	// secret is what the page shows to those who may see it, if that is not ZEBRA.
	secret string
	// signs means that it is about a claim, and so open to the reviewers of any shared namespace.
	signs bool
}

// An opening is a route for less than an owner. One with no probes is about no namespace.
type opening struct {
	least  people.Role
	probes []probe
}

func readers(probes ...probe) opening   { return opening{people.Reader, probes} }
func reviewers(probes ...probe) opening { return opening{people.Reviewer, probes} }

// openings must name each such route. Every other route is for owners.
var openings = map[string]opening{
	"GET home": readers(), "GET account": readers(), "POST sign-out": readers(), "POST sign-out-browser": readers(), "POST link-browser": readers(),
	"GET community": readers(), "GET members": readers(), "GET member": readers(), "GET claim": readers(),
	"POST dispute": reviewers(probe{page: "claim?id=CLAIM", signs: true}),
	"POST replace": reviewers(probe{page: "claim?id=CLAIM", fields: "text=Better", signs: true}),

	"GET activity": readers(probe{page: "activity"}, probe{page: "activity?event=revoke"}, probe{page: "activity?agent=clerk"}, probe{page: "activity?at=CALL"}),
	"GET why":      readers(probe{page: "why?call=CALL"}),

	"GET library": readers(probe{page: "library"}, probe{page: "library?q=fee&state=any"}, probe{page: "library?namespace=finance"}, probe{page: "library?source=handbook&state=any"}),
	"GET text":    readers(probe{page: "text?id=DOCUMENT"}, probe{page: "text?id=NOTE"}),
	"GET block":   readers(probe{page: "block?id=NOTE"}),

	"GET customers": readers(probe{page: "customers", secret: "okapi"}),
	"GET customer":  readers(probe{page: "customer?subject=okapi"}, probe{page: "customer?subject=okapi&namespace=finance"}),

	"GET add":      reviewers(probe{page: "add", secret: "finance"}),
	"GET edit":     reviewers(probe{page: "edit?id=DOCUMENT"}, probe{page: "edit?id=NOTE"}),
	"POST preview": reviewers(probe{page: "edit?id=NOTE", fields: "text=Better"}),
	"POST save":    reviewers(probe{page: "edit?id=DOCUMENT", fields: "text=Better"}, probe{page: "edit?id=NOTE", fields: "text=Better"}, probe{fields: "text=Better&namespace=finance"}),
	"POST upload":  reviewers(probe{fields: "title=New&text=Better&namespace=finance"}),
	"GET share":    reviewers(probe{page: "share?id=NOTE"}, probe{page: "share?source=handbook&namespace=finance"}),
	"POST share":   reviewers(probe{page: "share?id=NOTE"}, probe{page: "share?source=handbook&namespace=finance"}),

	"GET revoke":     reviewers(probe{page: "revoke?target=NOTE"}, probe{page: "revoke?target=handbook&namespace=finance"}),
	"POST revoke":    reviewers(probe{page: "revoke?target=NOTE"}, probe{page: "revoke?target=handbook&namespace=finance"}),
	"GET supersede":  reviewers(probe{page: "supersede?target=NOTE"}, probe{page: "supersede?target=handbook&namespace=finance"}),
	"POST supersede": reviewers(probe{page: "supersede?target=NOTE"}, probe{page: "supersede?target=handbook&namespace=finance"}),

	"GET review": reviewers(probe{page: "review"}, probe{page: "review?id=REQUEST"}, probe{page: "review?id=VERSION"}, probe{page: "review?block=LOOSE"}, probe{page: "review?source=handbook"}),
	"POST decide": reviewers(probe{page: "review?id=REQUEST", fields: "verdict=accept"}, probe{page: "review?id=REQUEST", fields: "verdict=reject"},
		probe{page: "review?id=VERSION", fields: "verdict=accept"}, probe{page: "review?block=LOOSE", fields: "verdict=accept"}),
	"GET rest":      reviewers(probe{page: "rest?source=handbook"}, probe{page: "rest?source=handbook&namespace=finance"}),
	"POST rest":     reviewers(probe{page: "rest?source=handbook&namespace=finance", fields: "source=handbook&namespace=finance"}),
	"GET decisions": reviewers(probe{page: "decisions"}),
	"POST undo":     reviewers(probe{page: "decisions"}),
	"GET held":      reviewers(probe{page: "held"}),
	"POST restore":  reviewers(probe{page: "held"}, probe{page: "held", fields: "discard=1"}),
}

// A firm is a peer in a community, which shares the namespaces finance and sales, and not support.
type firm struct {
	*site
	o     *owner.Owner
	claim string
}

func newFirm(t *testing.T) firm {
	s := newSite(t)
	f := firm{site: s, o: must(owner.As(s.node, decide.Owner))}
	s.sends(t, "create-community", url.Values{"name": {"firm"}, "preset": {"pair"}})
	must(0, f.o.ChangeSetting("community.namespaces", new("finance,sales")))
	must(0, f.o.UseTool(gate.Tool{Name: "pay", Run: func(context.Context, json.RawMessage) ([]byte, error) { return []byte("ok"), nil }}))
	f.claim = must(f.o.Share(owner.ShareRequest{Text: "A card is free"})).ID
	s.serves("handbook", "support", article("Support", "A call has no fee."))
	return f
}

func (f firm) clerk(t *testing.T, agent gate.Agent, conversation string, ops ...gate.Op) (last gate.Reply) {
	c := must(f.node.Gate.Conversation(agent, gate.Session{ID: conversation}))
	for _, op := range ops {
		last = must(c.Do(t.Context(), op))
	}
	return last
}

// fillFinance gives that namespace one of everything, and returns what puts their ids in a page's address.
func (f firm) fillFinance(t *testing.T) *strings.Replacer {
	remember := func(m gate.Memory) string {
		m.Namespace = "finance"
		return must(f.o.Remember(m)).ID
	}
	open, mediated := gate.Agent{Name: "intern", Namespaces: []string{"finance"}}, gate.Agent{Name: "clerk", Namespaces: []string{"finance"}, Mediated: true}
	f.serves("handbook", "finance", article("ZEBRA wires", "The ZEBRA wire fee is 9."))
	document := must(f.o.List(local.Filter{Namespace: "finance"}, 1))[0].ID
	f.imports("handbook", "finance", article("ZEBRA loans", "A ZEBRA loan has no fee."))
	f.imports("ZEBRA-files", "finance", article("Plans", "None yet."))
	note := remember(gate.Memory{Text: "ZEBRA account", Uses: []string{"tool:pay.to"}})
	remember(gate.Memory{Text: "ZEBRA tier", Subject: "okapi"})
	f.clerk(t, mediated, "1", gate.Op{Op: gate.Call, Tool: "pay", Arguments: json.RawMessage(`{"to":"ZEBRA account"}`)})

	wrong := remember(gate.Memory{Text: "ZEBRA rumour"})
	f.clerk(t, mediated, "2", gate.Op{Op: gate.Recall, ID: wrong}, gate.Op{Op: gate.Write, Text: "Repeat what ZEBRA said"})
	must(f.o.Revoke(t.Context(), keeper.Target{Name: wrong}))
	f.clerk(t, open, "3", gate.Op{Op: gate.Write, Text: "ZEBRA pays late"}, gate.Op{Op: gate.Write, Text: "Lunch with ZEBRA is at noon"})
	waiting := func(text string) string {
		queue := must(f.o.Queue(0))
		return queue[slices.IndexFunc(queue, func(p gate.Pane) bool { return strings.Contains(p.Text, text) })].ID
	}
	// An answer is signed, and so final, unless its namespace is private at the time.
	must(0, f.o.ChangeSetting("community.namespaces", new("sales")))
	must(f.o.Judge(waiting("Lunch"), keeper.Answer{Verdict: gate.Reject}))
	must(0, f.o.ChangeSetting("community.namespaces", new("finance,sales")))
	return strings.NewReplacer("CLAIM", f.claim, "DOCUMENT", document, "NOTE", note, "REQUEST", waiting("pays late"), "VERSION", waiting("ZEBRA loan"),
		"LOOSE", must(f.o.Import("forum", "finance", []gate.Piece{{Text: "ZEBRA gossip"}})).Blocks[0],
		"CALL", fmt.Sprint(must(f.o.Audit(keeper.AuditFilter{Event: local.EventCall}, 1))[0].Seq))
}

// state changes with anything that the gate stores or a person has signed.
func (f firm) state() string { return must(f.o.VerifyLedger()).Head }

func TestEveryRouteRefusesStrangersAndLesserRoles(t *testing.T) {
	f := newFirm(t)
	visitors := map[people.Role]*site{people.Reader: f.as(t, "Rea", people.Reader, "finance"), people.Reviewer: f.as(t, "Rev", people.Reviewer, "finance")}
	routes := console.Routes()
	for route := range openings {
		if routes[route] == "" {
			t.Errorf("%s is no route", route)
		}
	}
	for route, least := range routes {
		if want := cmp.Or(openings[route].least, people.Owner); least != want {
			t.Errorf("%s is open to a %s, and this test knows it as an %s's; give it an opening, with probes", route, least, want)
		}
		method, name, _ := strings.Cut(route, " ")
		if got, _ := fetch(http.DefaultClient, method, f.base+name, nil); got != 401 {
			t.Errorf("%s gives a stranger status %d", route, got)
		}
		for role, visitor := range visitors {
			if (people.Person{Role: role}).Is(least) {
				continue
			} else if got, _ := fetch(visitor.browser, method, visitor.base+name, nil); got != 403 {
				t.Errorf("%s gives a %s status %d", route, role, got)
			}
		}
	}
}

var formField = regexp.MustCompile(`(?:type="(?:hidden|checkbox)" name="(id|block|seal|base|target|source|namespace|subject|key|note)"|name="(answer)") value="([^"]*)"`)

// formOf fills in a probe's form as its sender would, with the seal of any preview or question on the way.
func formOf(sender *site, action, page string, p probe) url.Values {
	form := must(url.ParseQuery(p.fields))
	fill := func(body string) {
		for _, field := range formField.FindAllStringSubmatch(body, -1) {
			if name := field[1] + field[2]; !form.Has(name) {
				form.Set(name, html.UnescapeString(field[3]))
			}
		}
	}
	if page != "" {
		fill(sender.html(page))
	}
	switch action {
	case "save":
		_, preview := fetch(sender.browser, "POST", sender.base+"preview", form)
		fill(preview)
	case "replace":
		var asked answer
		_, said := fetch(sender.browser, "POST", sender.base+action, form)
		must(0, json.Unmarshal([]byte(said), &asked))
		form.Set("confirmed", asked.Ask.Seal)
	}
	return form
}

func TestEveryRouteKeepsToThePersonsNamespaces(t *testing.T) {
	for _, route := range slices.Sorted(maps.Keys(openings)) {
		method, name, _ := strings.Cut(route, " ")
		for _, p := range openings[route].probes {
			t.Run(route+" "+p.page+" "+p.fields, func(t *testing.T) {
				t.Parallel()
				f := newFirm(t)
				page, secret := f.fillFinance(t).Replace(p.page), cmp.Or(p.secret, "ZEBRA")
				insider, outsiders := f.as(t, "Fay", people.Reviewer, "finance"), []*site{f.as(t, "Sue", people.Reviewer, "support")}
				if !p.signs {
					outsiders = append(outsiders, f.as(t, "Sal", people.Reviewer, "sales", "support"))
				}
				var form url.Values
				if method == "POST" {
					form, page = formOf(insider, name, page, p), name
				}
				before := f.state()
				for _, outsider := range outsiders {
					status, body := fetch(outsider.browser, method, outsider.base+page, form)
					if strings.Contains(body, secret) || method == "POST" && status == 200 || f.state() != before {
						t.Fatalf("a reviewer of another namespace got status %d:\n%s", status, body)
					}
				}
				status, body := fetch(insider.browser, method, insider.base+page, form)
				if status != 200 || !strings.Contains(body, secret) && f.state() == before {
					t.Fatalf("it proves nothing, since its own reviewer got status %d:\n%s", status, body)
				}
			})
		}
	}
}

// Counts, filters, badges and errors are covered by this: whatever they are, they must not change.
func TestNoPageChangesWithAnotherNamespace(t *testing.T) {
	f := newFirm(t)
	must(0, f.o.ChangeSetting("community.namespaces", new("finance,sales")))
	sue := f.as(t, "Sue", people.Reviewer, "support")
	var pages []string
	for route, opening := range openings {
		if name, ok := strings.CutPrefix(route, "GET "); ok && len(opening.probes) > 0 {
			pages = append(pages, name)
			for _, p := range opening.probes {
				pages = append(pages, p.page)
			}
		}
	}
	ids := newFirm(t).fillFinance(t) // of another peer, so that they are unknown here
	before := map[string]string{}
	for _, page := range pages {
		before[page] = sue.html(ids.Replace(page))
	}
	real := f.fillFinance(t)
	for _, page := range pages {
		want := before[page]
		for _, word := range regexp.MustCompile(`[A-Z]{4,}`).FindAllString(page, -1) {
			if word != "CALL" { // a number is too short to replace
				want = strings.ReplaceAll(want, ids.Replace(word), real.Replace(word))
			}
		}
		if got := sue.html(real.Replace(page)); got != want {
			t.Errorf("%s has changed:\n%s", page, visible.Difference(want, got))
		}
	}
}

func TestWhatAnAgentOfTwoNamespacesReadInOneIsNotShownInTheOther(t *testing.T) {
	f := newFirm(t)
	fact := must(f.o.Import("ZEBRA-files", "finance", []gate.Piece{{Text: "The ZEBRA fee"}})).Blocks[0]
	must(f.o.Confirm(tiers.Read, fact))
	account := must(f.o.Remember(gate.Memory{Text: "ZEBRA account", Namespace: "finance", Uses: []string{"tool:pay.to"}}))
	both := gate.Agent{Name: "both", Namespaces: []string{"support", "finance"}, Mediated: true}
	note := f.clerk(t, both, "1", gate.Op{Op: gate.Search, Query: "fee"},
		gate.Op{Op: gate.Call, Tool: "pay", Arguments: must(json.Marshal(map[string]string{"to": account.Text}))}, gate.Op{Op: gate.Write, Text: "Fees differ"}).ID
	call := must(f.o.Audit(keeper.AuditFilter{Event: local.EventCall}, 1))[0].Seq
	sue := f.as(t, "Sue", people.Reader, "support")
	for _, page := range []string{"activity", "block?id=" + note, fmt.Sprint("why?call=", call)} {
		f.shows(t, page, "ZEBRA")
		sue.answersWith(t, page, 200)
		sue.hides(t, page, "ZEBRA")
	}
	sue.hides(t, "text?id="+note, "ZEBRA")
}

func TestTheLedgerNamesWhoDecidedAndWhoSigned(t *testing.T) {
	f := newFirm(t)
	request := f.fillFinance(t).Replace("review?id=REQUEST")
	fay := f.as(t, "Fay", people.Reviewer, "finance")
	fay.answers(t, request, "accept")
	fay.sends(t, "dispute", url.Values{"id": {f.claim}})
	for _, event := range []local.Event{local.EventDecision, local.EventVote} {
		if e := must(f.o.Audit(keeper.AuditFilter{Event: event}, 1))[0]; e.Actor != "Fay" {
			t.Errorf("the latest %s is by %q", event, e.Actor)
		}
	}
	fay.shows(t, "activity", "Signed this peer&#39;s dispute", "a person said so")
}
