// Package embed gives searches the meanings of trusted texts, from an
// embedding endpoint. Texts are embedded in the background, once, and their
// vectors are kept in the store. Without the endpoint a search goes by words.
package embed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

// A Source holds the texts, and alone decides which may be sent.
type Source interface {
	// TrustedTexts returns each id's text if that is trusted for reading now, and otherwise "".
	TrustedTexts(ids []string) ([]string, error)
	// Contents returns the content id of each id's text, or "".
	Contents(ids []string) ([]string, error)
	// TrustedAfter looks at up to n blocks stored after seq, and returns those
	// that may be worth embedding and the seq of the last that it looked at.
	TrustedAfter(seq uint64, n int) (ids []string, last uint64, err error)
	// ReleasedClaims returns the index of the community's released claims, or nil.
	ReleasedClaims() (*search.Index, error)
}

// Embedder keeps one store's vectors. It is off until configured, and is safe for concurrent use.
type Embedder struct {
	source Source
	store  *kv.Space

	link    atomic.Pointer[link] // nil while off
	running atomic.Bool
	nudge   chan struct{} // Run has something to do
	working sync.Mutex    // held while catching up

	loading sync.Mutex
	current *model
}

// New returns the embedder of db. It reads nothing and contacts nobody.
func New(db *kv.DB, source Source) *Embedder {
	return &Embedder{source: source, store: db.Space(kv.Vectors), nudge: make(chan struct{}, 1)}
}

// Settings say where the model is, and how long a search waits for it.
type Settings struct {
	llm.Endpoint
	Wait time.Duration
}

// Configure replaces the endpoint, and ends the requests to the old one. With
// no model and no URL, or on an error, the embedder is off.
func (e *Embedder) Configure(s Settings) (err error) {
	var l *link
	if s.Model != "" || s.URL != "" {
		l, err = newLink(s)
	}
	if old := e.link.Swap(l); old != nil {
		old.close()
	}
	e.wake()
	return err
}

// On reports whether an endpoint is configured.
func (e *Embedder) On() bool { return e.link.Load() != nil }

func (e *Embedder) wake() {
	select {
	case e.nudge <- struct{}{}:
	default:
	}
}

// Meaning embeds a query, and gives the indexes the vectors that the store has
// for them. It returns the zero Meaning if the embedder is off, the query has no letters, or
// the endpoint does not answer in time. It must not be called inside a transaction.
func (e *Embedder) Meaning(ctx context.Context, query string, indexes []*search.Index) search.Meaning {
	l := e.link.Load()
	// A small model reads all symbols as one unknown word, so each emoji would find every other.
	if l == nil || l.resting() || !strings.ContainsFunc(query, unicode.IsLetter) {
		return search.Meaning{}
	}
	if !e.running.Load() && e.working.TryLock() {
		// A lone command has no background, so it does a little of the work itself.
		brief, cancel := context.WithTimeout(ctx, l.Wait)
		_, _ = e.catchUp(brief, l, indexes) // the query meets any failure again
		cancel()
		e.working.Unlock()
	}
	meaning, err := e.meaning(ctx, l, query, indexes)
	switch {
	case errors.Is(err, errInput) || ctx.Err() != nil:
	case errors.Is(err, errOtherModel):
		l.doubt()
		e.wake()
	case err != nil:
		l.searched(err)
		e.wake()
	default:
		l.searched(nil)
	}
	return meaning
}

func (e *Embedder) meaning(ctx context.Context, l *link, query string, indexes []*search.Index) (search.Meaning, error) {
	m, err := e.model(l)
	if m == nil {
		return search.Meaning{}, err
	}
	if err := e.supply(m, indexes); err != nil {
		return search.Meaning{}, err
	}
	brief, cancel := context.WithTimeout(ctx, l.Wait)
	defer cancel()
	query = clip(query, maxTextBytes)
	vectors, err := m.embed(brief, l, []string{query})
	for errors.Is(err, errInput) && len(query) > minTextBytes { // llama.cpp refuses what is too long for the model
		query = clip(query, len(query)/2)
		vectors, err = m.embed(brief, l, []string{query})
	}
	if err != nil && brief.Err() != nil {
		err = fmt.Errorf("%s: no answer within %s", l.Endpoint, l.Wait)
	}
	if err != nil {
		return search.Meaning{}, err
	}
	return search.Meaning{Model: m.ID, Vector: vectors[0]}, nil
}

// Status is how an embedder is doing.
type Status struct {
	// Failure is why the last request for texts, or else for a query, came to nothing.
	Failure error
	// Behind is at least how many texts wait for a vector.
	Behind int
}

// Status contacts nobody. It is zero while the embedder is off.
func (e *Embedder) Status() (Status, error) {
	l := e.link.Load()
	if l == nil {
		return Status{}, nil
	}
	var through uint64
	var wanted int
	if m, _ := e.model(l); m != nil { // a failure to load it is the link's
		through, wanted = m.through.Load(), m.wanted.len()
	}
	ids, _, err := e.source.TrustedAfter(through, pageSize)
	return Status{l.failure(), max(len(ids), wanted)}, err
}

// Check sends a fixed text, as a search would its query, and returns the length
// of its vector. That is zero if the embedder is off.
func (e *Embedder) Check(ctx context.Context) (dimensions int, err error) {
	l := e.link.Load()
	if l == nil {
		return 0, nil
	}
	probed, _, err := l.ask(ctx, nil)
	return len(probed), err
}
