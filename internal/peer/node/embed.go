package node

import (
	"context"
	"sync"

	"github.com/witan/witan/internal/extern/embed"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
)

// Embeddings keeps the embedder in step with the settings.
type Embeddings struct {
	*embed.Embedder

	mu       sync.Mutex
	settings embed.Settings
	unusable error
}

func (n *Node) openEmbeddings() error {
	n.Embeddings.Embedder = embed.New(n.Home.Store, n.Gate)
	n.configureEmbeddings()
	n.Home.Config.Watch(n.configureEmbeddings)
	n.onWake(func(ctx context.Context) {
		n.Embeddings.Run(ctx, n.NextChange, func(failure error) {
			if failure != nil {
				n.Log.Warn("the embedding endpoint is failing; see: peer doctor") // its own words could quote a text
			}
			n.Changed()
		})
	})
	return nil
}

func (n *Node) configureEmbeddings() {
	e, c := &n.Embeddings, n.Home.Config
	e.mu.Lock()
	defer e.mu.Unlock()
	settings := embed.Settings{Endpoint: embedEndpoint(c), Wait: home.EmbedWait.Get(c)}
	if settings == e.settings {
		return
	}
	e.settings, e.unusable = settings, e.Configure(settings)
	n.Gate.Configure(func(s *keeper.Setup) {
		if s.Embedder = nil; e.On() {
			s.Embedder = e.Embedder
		}
	})
}

func embedEndpoint(c *home.Config) llm.Endpoint {
	return llm.Endpoint{Model: home.EmbedModel.Get(c), URL: home.EmbedURL.Get(c), KeyEnv: home.EmbedKeyEnv.Get(c)}
}

// Settings returns the latest settings, and why they are not in use if they are not.
func (e *Embeddings) Settings() (_ embed.Settings, unusable error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.settings, e.unusable
}
