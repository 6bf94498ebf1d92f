package api

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// requests has an example for each route that reads text. It leaves out those
// that would start a program or contact the address that the fuzzer makes up.
var requests = [][2]string{
	{"POST /v1/planner/do", `{"conversation":"c","subject":"s","op":"write","text":"tax: 5"}`},
	{"POST /v1/planner/do", `{"conversation":"c","op":"crystallize","query":"tax","fields":{"a":"number"},"path":"a[0]"}`},
	{"POST /v1/planner/do", `{"conversation":"c","op":"propose","text":"a","use":"tool:a.b"}`},
	{"POST /v1/planner/call", `{"conversation":"c","name":"memory_search","arguments":{"query":"tax","limit":3}}`},
	{"POST /v1/planner/call", `{"conversation":"c","name":"memory_flag","arguments":{"id":"m","reason":"a"}}`},
	{"POST /v1/planner/items/put", `{"conversation":"c","path":["a","b"],"text":"{}"}`},
	{"POST /v1/planner/items/list", `{"conversation":"c","path":["a"],"query":"b","offset":1,"limit":2}`},
	{"POST /v1/planner/report", `{"text":"a","source":"web:a"}`},
	{"POST /v1/blocks", `{"text":"a","uses":["tool:a.b"],"namespace":"n","subject":"s","expires":"2999-01-01T00:00:00+14:00"}`},
	{"POST /v1/import", `{"source":"s","pieces":[{"text":"tax","where":"w","type":"t","subject":"s"}]}`},
	{"POST /v1/confirm", `{"ids":["m"],"use":"read"}`},
	{"POST /v1/revoke", `{"target":"s"}`},
	{"GET /v1/blocks", "label=untrusted&source=s&namespace=n&after=1&limit=2&newest=true"},
	{"GET /v1/search", "q=tax&namespace=n&subject=s&limit=2"},
	{"GET /v1/audit", "source=s&since=2020-01-01T00:00:00Z&before=9&limit=2"},
	{"GET /v1/export", "source=s&limit=2"},
}

// FuzzRequests checks that no request is met with a failure of the peer's own,
// or leaves it unable to list what it holds.
func FuzzRequests(f *testing.F) {
	for i, request := range requests {
		f.Add(uint8(i), request[1])
	}
	s, owner := serve(f)
	agent, err := LocalToken.Call(f.Context(), owner, LocalQuery{})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		method, path, _ := strings.Cut(requests[int(which)%len(requests)][0], " ")
		token := owner.Token
		if strings.HasPrefix(path, "/v1/planner/") {
			token = agent.Token
		}
		if query, _ := url.ParseQuery(text); method == http.MethodGet {
			path += "?" + query.Encode()
		}
		reply := answer(s, method, "http://localhost"+path, text, "Authorization", "Bearer "+token, "Content-Type", "application/json")
		if reply.Code >= http.StatusInternalServerError || !json.Valid(reply.Body.Bytes()) {
			t.Fatalf("%s %s: %d %s", path, text, reply.Code, reply.Body)
		}
		if _, err := Blocks.Call(t.Context(), owner, BlockQuery{Newest: true, Limit: 1}); err != nil {
			t.Fatalf("after %s %s: %v", path, text, err)
		}
	})
}
