package node

import (
	"sync"

	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
)

// reader keeps the gate's reader in step with the settings.
type reader struct {
	mu       sync.Mutex
	endpoint llm.Endpoint
	unusable error
}

func (n *Node) openReader() error {
	n.configureReader()
	n.Home.Config.Watch(n.configureReader)
	return nil
}

func (n *Node) configureReader() {
	r, c := &n.reader, n.Home.Config
	r.mu.Lock()
	defer r.mu.Unlock()
	endpoint := llm.Endpoint{Model: home.ReaderModel.Get(c), URL: home.ReaderURL.Get(c), KeyEnv: home.ReaderKeyEnv.Get(c)}
	if endpoint == r.endpoint {
		return
	}
	client, err := llm.New(endpoint)
	n.Gate.Configure(func(s *keeper.Setup) {
		if s.Reader = nil; err == nil {
			s.Reader = review.Reader{Model: client}
		}
	})
	if r.endpoint, r.unusable = endpoint, err; endpoint.Model == "" {
		r.unusable = nil
	}
}

// ReaderError says why the reader's settings are not in use, if they are not.
func (n *Node) ReaderError() error {
	n.reader.mu.Lock()
	defer n.reader.mu.Unlock()
	return n.reader.unusable
}
