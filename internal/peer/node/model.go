package node

import (
	"context"
	"sync"

	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/internal/peer/home"
)

// A model is a language model that settings name, kept in step with them.
type model struct {
	mu       sync.Mutex
	endpoint llm.Endpoint
	client   *llm.Client
	unusable error
}

// use opens the model at an endpoint, unless it is the one that is open.
func (m *model) use(endpoint llm.Endpoint) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if endpoint == m.endpoint {
		return
	}
	if m.endpoint, m.client, m.unusable = endpoint, nil, nil; endpoint.Model != "" {
		m.client, m.unusable = llm.New(endpoint)
	}
}

// get returns nil if no model is named, with an error if one is and cannot be used.
func (m *model) get() (*llm.Client, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.client, m.unusable
}

func (n *Node) openModels() error {
	n.configureModels()
	n.Home.Config.Watch(n.configureModels)
	return nil
}

func (n *Node) configureModels() {
	c := n.Home.Config
	n.picker.use(pickerEndpoint(c))
	n.reader.use(readerEndpoint(c))
	n.Gate.Configure(func(s *keeper.Setup) {
		s.Reader, s.Extractor = nil, nil
		if client, err := n.reader.get(); client != nil {
			s.Reader, s.Extractor = review.Reader{Model: client}, review.Reader{Model: client}
		} else if err != nil {
			s.Extractor = noExtractor{err}
		}
	})
}

func readerEndpoint(c *home.Config) llm.Endpoint {
	return llm.Endpoint{Model: home.ReaderModel.Get(c), URL: home.ReaderURL.Get(c), KeyEnv: home.ReaderKeyEnv.Get(c)}
}

func pickerEndpoint(c *home.Config) llm.Endpoint {
	return llm.Endpoint{Model: home.RequestModel.Get(c), URL: home.RequestURL.Get(c), KeyEnv: home.RequestKeyEnv.Get(c)}
}

// noExtractor stands in for a model that cannot be used, or whole messages would be stored as if they were facts.
type noExtractor struct{ why error }

func (n noExtractor) Facts(context.Context, []string, []string) ([]reader.Fact, error) {
	return nil, n.why
}

// ReaderError says why the reader's settings are not in use, if they are not.
func (n *Node) ReaderError() error {
	_, err := n.reader.get()
	return err
}
