package e2e

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

const bareProxyMarker = "serve-bare-proxy"

// bareProxyMain makes the test binary a proxy, if it was started as one.
func bareProxyMain() {
	if len(os.Args) != 3 || os.Args[1] != bareProxyMarker {
		return
	}
	if err := serveBareProxy(context.Background(), os.Args[2]); err != nil {
		log.Fatal(err)
	}
	os.Exit(0)
}

// serveBareProxy is the least that a proxy with a record can do: it appends each
// call to a file, syncs that, and passes the call on to wraptest's server.
func serveBareProxy(ctx context.Context, dir string) error {
	record, err := os.Create(filepath.Join(dir, "record"))
	if err != nil {
		return err
	}
	defer record.Close()
	self, argv := &mcp.Implementation{Name: "proxy"}, wraptest.Command(dir)
	server := exec.Command(argv[0], argv[1:]...)
	server.Env = append(os.Environ(), wraptest.NoBanner+"=1")
	upstream, err := mcp.NewClient(self, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err != nil {
		return err
	}
	defer upstream.Close()
	proxy := mcp.NewServer(self, nil)
	proxy.AddTool(&mcp.Tool{Name: "send", InputSchema: arguments{"type": "object"}}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if _, err := fmt.Fprintf(record, "%s %s\n", call.Params.Name, call.Params.Arguments); err != nil {
			return nil, err
		}
		if err := record.Sync(); err != nil {
			return nil, err
		}
		return upstream.CallTool(ctx, &mcp.CallToolParams{Name: call.Params.Name, Arguments: call.Params.Arguments})
	})
	return proxy.Run(ctx, &mcp.StdioTransport{})
}

// BenchmarkTargetWrappedCall sends messages to a recipient whom the owner typed.
// The proxies take turns.
func BenchmarkTargetWrappedCall(b *testing.B) {
	const rounds, perRound, recipient = 100, 20, "ana@example.com"
	type proxy struct {
		*host
		dir  string
		took []time.Duration
	}
	wrapping := func(p *peer) *proxy {
		dir := p.wrapTestServer("--safe", "send.body")
		p.run("remember", recipient, "--use", "tool:send.to")
		return &proxy{host: p.mcp(p.agentToken("bot", "--mediated")), dir: dir}
	}
	self, err := os.Executable()
	if err != nil {
		b.Fatal(err)
	}
	bare := &proxy{dir: b.TempDir()}
	bare.host = connectHost(b, &mcp.CommandTransport{Command: exec.Command(self, bareProxyMarker, bare.dir)}, "")
	alone, attached := wrapping(newPeer(b)), wrapping(newPeer(b).up())

	proxies := []*proxy{bare, alone, attached}
	for round := range rounds {
		for _, p := range proxies {
			for i := range perRound {
				body := fmt.Sprintf("Parcel %d of order %d is on its way.", i, round)
				p.timed(&p.took, &mcp.CallToolParams{Name: "send", Arguments: arguments{"to": recipient, "body": body}})
			}
		}
	}
	for _, p := range proxies {
		if ran := len(wraptest.Calls(p.dir)); ran != rounds*perRound {
			b.Fatalf("the server ran %d calls of %d", ran, rounds*perRound)
		}
	}
	median := func(p *proxy) float64 { return quantileMS(p.took, 0.5) }
	b.ReportMetric(median(bare), "bare-ms")
	b.ReportMetric(median(alone)/median(bare), "wrapped/bare")
	b.ReportMetric(median(attached)/median(bare), "attached/bare")
	b.ReportMetric(0, "ns/op")
}
