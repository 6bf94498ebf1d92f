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
	wrapped := wrapping(newBusyPeer(b))

	proxies := []*proxy{bare, wrapped}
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
	b.ReportMetric(median(wrapped)/median(bare), "wrapped/bare")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkProfiledCall gives the processor time of a guarded agent's calls that pass on a profile,
// over that of a mediated agent's unasked calls in another build, or else in this one. Below 1 is faster.
// Each side is a "peer mcp" and a "peer up" of its own, and the two take turns.
func BenchmarkProfiledCall(b *testing.B) {
	const rounds, perRound, recipient, files = 100, 20, "ana@example.com", 20
	project, err := filepath.EvalSymlinks(b.TempDir())
	noError(b, err)
	noError(b, exec.Command("git", "init", "-q", project).Run())
	noError(b, os.Mkdir(filepath.Join(project, "src"), 0o700))
	var paths []string
	for i := range files {
		paths = append(paths, filepath.Join(project, "src", fmt.Sprintf("part%d.go", i)))
		putFile(b, paths[i], "")
	}
	const sending = "effect = 'write'\ncontent = ['body']\ntargets.to = "
	for _, kind := range []struct {
		name, entry, safe string
		targets           []string
	}{
		{"read", "effect = 'read'", "send", []string{recipient}},
		{"named", sending + "['request']", "send.body", []string{recipient}},
		{"folder", "effect = 'write'\nsafe = ['body']\ntargets.to = ['under:" + project + "']", "send.body", paths},
	} {
		ours, theirs := newBusyPeer(b), newPeer(b)
		ourServer := ours.wrapTestServer("--profile", tempFile(b, "shop.toml", "[tools.send]\n"+kind.entry))
		guarded := ours.agentToken("bot", "--guarded")
		ours.run("request", "Tell "+recipient+" about each parcel.", "--agent", "bot", "--conversation", "c1")
		theirs.program = *otherBinary
		theirServer := theirs.wrapTestServer("--safe", kind.safe)
		for _, target := range kind.targets {
			theirs.run("remember", target, "--use", "tool:send.to")
		}
		sides := []*timedProxy{newTimedProxy(ours.up(), guarded), newTimedProxy(theirs.up(), theirs.agentToken("bot", "--mediated"))}
		for round := range rounds {
			for turn := range sides {
				side := sides[(round+turn)%2]
				for i := range perRound {
					body := fmt.Sprintf("Parcel %d of order %d is on its way.", i, round)
					side.timed(&side.took, &mcp.CallToolParams{Name: "send", Arguments: arguments{"to": kind.targets[i%len(kind.targets)], "body": body}})
				}
			}
		}
		if a, z := len(wraptest.Calls(ourServer)), len(wraptest.Calls(theirServer)); a != rounds*perRound || a != z {
			b.Fatalf("the servers ran %d and %d calls", a, z)
		}
		b.ReportMetric(sides[0].stopForCPUTime().Seconds()/sides[1].stopForCPUTime().Seconds(), kind.name+"-cpu-x")
		b.ReportMetric(quantileMS(sides[0].took, 0.5)/quantileMS(sides[1].took, 0.5), kind.name+"-clock-x")
	}
	b.ReportMetric(0, "ns/op")
}

type timedProxy struct {
	*host
	peer    *peer
	process *exec.Cmd
	took    []time.Duration
}

func newTimedProxy(p *peer, token string) *timedProxy {
	cmd := p.command("mcp", "--conversation", "c1")
	cmd.Env = append(cmd.Env, "WITAN_TOKEN="+token)
	return &timedProxy{host: connectHost(p.t, &mcp.CommandTransport{Command: cmd}, ""), peer: p, process: cmd}
}

// stopForCPUTime includes the wrapped server's time, which is the same on both sides.
func (p *timedProxy) stopForCPUTime() time.Duration {
	noError(p.t, p.Close())
	up := p.peer.process
	p.peer.stop()
	return p.process.ProcessState.UserTime() + p.process.ProcessState.SystemTime() + up.ProcessState.UserTime() + up.ProcessState.SystemTime()
}
