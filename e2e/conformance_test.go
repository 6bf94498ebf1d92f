package e2e

import (
	"cmp"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

// These are the seven of the suite's 32 server scenarios that apply. The others do not:
//   - resources, prompts, completion and logging, since the peer offers only tools;
//   - rich results, errors and notifications, since the planner gets only a handle;
//   - sampling and elicitation, since a host's answer could not be a verdict;
//   - SSE polling, since streams here are not resumable.
var conformanceScenarios = []string{
	"server-initialize", "ping", "tools-list", "tools-call-simple-text", "json-schema-2020-12",
	"server-sse-multiple-streams", "dns-rebinding-protection",
}

// conformanceTools are those that the scenarios expect. The peer wraps them.
const conformanceTools = `[{"name":"test_simple_text","description":"Returns text.","inputSchema":{"type":"object"}},
	{"name":"json_schema_2020_12_tool","description":"Has a full schema.","inputSchema":{
		"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","additionalProperties":false,
		"$defs":{"address":{"type":"object","properties":{"street":{"type":"string"},"city":{"type":"string"}}}},
		"properties":{"name":{"type":"string"},"address":{"$ref":"#/$defs/address"}}}}]`

var allChecksPassed = regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`)

func TestMCPConformance(t *testing.T) {
	t.Parallel()
	suite, err := filepath.Abs(filepath.Join(cmp.Or(os.Getenv("WITAN_CONFORMANCE"), "testdata/conformance"),
		"node_modules/@modelcontextprotocol/conformance/dist/index.js"))
	if err == nil {
		_, err = os.Stat(suite)
	}
	if err = cmp.Or(err, exec.Command("node", "-e", "process.exit(+(parseInt(process.versions.node) < 22))").Run()); err != nil {
		lacks(t, "Node 22, and npm ci in e2e/testdata/conformance: "+err.Error())
	}
	p, tools := newPeer(t).up("--api", "127.0.0.1:0"), t.TempDir()
	putFile(t, filepath.Join(tools, "tools"), conformanceTools)
	p.run(slices.Concat([]string{"tool", "add", "suite", "--safe", "test_simple_text", "--yes", "--"}, wraptest.Command(tools))...)
	token := p.agentToken("suite", "--mediated")
	api, err := url.Parse(p.status().API)
	if err != nil {
		t.Fatal(err)
	}
	// The suite cannot send a token, so a proxy adds one, and leaves Host and Origin as they were.
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(api)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer proxy.Close()
	for _, scenario := range conformanceScenarios {
		t.Run(scenario, func(t *testing.T) {
			out := runTool(t, t.TempDir(), "node", suite, "server", "--url", proxy.URL+"/mcp", "--scenario", scenario)
			if !allChecksPassed.MatchString(out) {
				t.Errorf("no checks passed:\n%s", out)
			}
			t.Log(allChecksPassed.FindString(out))
		})
	}
	if calls := wraptest.Calls(tools); len(calls) == 0 {
		t.Error("no call reached the wrapped server")
	}
}
