package embedtest

import (
	"slices"
	"sync"

	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/wait"
)

// A Source stands in for a keeper: trusted texts in the order of storing, and their index.
type Source struct {
	Index   *search.Index
	Changed wait.Signal

	mu    sync.Mutex
	ids   []string
	texts map[string]string
}

// NewSource returns an empty source.
func NewSource() *Source { return &Source{Index: search.New(), texts: map[string]string{}} }

// Add stores a trusted text.
func (s *Source) Add(id, text string) {
	defer s.Changed.Raise()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ids, s.texts[id] = append(s.ids, id), text
	s.Index.Add(id, text)
}

// Revoke ends the trust in a text.
func (s *Source) Revoke(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.texts, id)
	s.Index.Remove(id)
}

func (s *Source) TrustedTexts(ids []string) (texts []string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		texts = append(texts, s.texts[id])
	}
	return texts, nil
}

// Contents takes each id for its own content id.
func (s *Source) Contents(ids []string) ([]string, error) { return ids, nil }

func (s *Source) TrustedAfter(seq uint64, n int) ([]string, uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := min(int(seq)+n, len(s.ids))
	return slices.Clone(s.ids[seq:last]), uint64(last), nil
}

func (s *Source) ReleasedClaims() (*search.Index, error) { return nil, nil }
