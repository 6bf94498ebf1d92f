package mcp

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
)

// parsingPeer answers each call with the limit that it was given, as an id.
type parsingPeer struct{}

func (parsingPeer) Tools(context.Context, string) (Catalog, error) {
	return Offer(gate.Agent{}, nil), nil
}

func (parsingPeer) Call(_ context.Context, _ Place, tool string, arguments json.RawMessage) (gate.Reply, error) {
	op, err := ParseCall(tool, arguments)
	return gate.Reply{Reply: gate.ReplyAck, ID: strconv.Itoa(op.Limit)}, err
}

func connectHost(t *testing.T) *mcp.ClientSession {
	t.Helper()
	site := httptest.NewServer(NewHandler(t.Context(), parsingPeer{}, gate.Agent{}))
	t.Cleanup(site.Close)
	host, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: site.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { host.Close() })
	return host
}

func TestNoCacheMayShareAnAgentsTools(t *testing.T) {
	if list, err := connectHost(t).ListTools(t.Context(), nil); err != nil || list.CacheScope != "private" {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestAnIntegerIsTakenAsModelsWriteIt(t *testing.T) {
	host := connectHost(t)
	for limit, taken := range map[string]bool{
		`3`: true, `"3"`: true, `3.0`: true, `"3.0"`: true, `0.3e1`: true,
		`3.5`: false, `"three"`: false, `""`: false, `"0x3"`: false, `1e30`: false, `true`: false, `[3]`: false,
	} {
		result, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "memory_search", Arguments: json.RawMessage(`{"query":"3","limit":` + limit + `}`)})
		if err != nil {
			t.Fatal(err)
		}
		if reply := result.StructuredContent.(schema); result.IsError == taken || taken && reply["id"] != "3" {
			t.Errorf("%s: got %v", limit, reply)
		}
	}
}
