package node

import (
	"context"

	"github.com/witan/witan/internal/extern/trace"
	"github.com/witan/witan/internal/peer/home"
)

func (n *Node) openTraces() error {
	n.Traces = trace.NewExporter(func() string { return home.TraceURL.Get(n.Home.Config) })
	n.onWake(func(ctx context.Context) {
		n.Traces.Run(ctx, func(err error) { n.Log.Warn("spans could not be sent to trace.url", "error", err) })
	})
	return nil
}
