package embed

import (
	"context"
	"errors"
	"slices"

	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/wait"
)

// Run embeds trusted texts as they come, until ctx ends. The channel from next
// closes when there may be more; Run calls report when its status has changed.
func (e *Embedder) Run(ctx context.Context, next func() <-chan struct{}, report func(failure error)) {
	e.running.Store(true)
	defer e.running.Store(false)
	for ctx.Err() == nil {
		if l := e.link.Load(); l != nil {
			e.follow(ctx, l, next, report)
		} else {
			e.await(ctx, nil)
		}
	}
}

// follow is Run under one configuration.
func (e *Embedder) follow(ctx context.Context, l *link, next func() <-chan struct{}, report func(error)) {
	ctx, done := l.whileOpen(ctx)
	defer done()
	for pause := firstPause; ; {
		changed := next()
		e.working.Lock()
		worked, err := e.catchUp(ctx, l, nil)
		e.working.Unlock()
		if ctx.Err() != nil || l.open.Err() != nil {
			return
		}
		if l.worked(err) || worked {
			report(err)
		}
		delay := gather
		if refusal, _ := errors.AsType[llm.Refusal](err); err != nil {
			l.doubt()
			delay, pause = max(pause, refusal.Pause), min(2*pause, maxPause)
		} else {
			pause = firstPause
			e.await(ctx, changed)
		}
		if wait.Sleep(ctx, delay) != nil {
			return
		}
	}
}

func (e *Embedder) await(ctx context.Context, changed <-chan struct{}) {
	select {
	case <-changed:
	case <-e.nudge:
	case <-ctx.Done():
	}
}

// catchUp embeds all that waits: first what the indexes and the released claims
// lack, since someone is searching there, and then the store's blocks in order.
func (e *Embedder) catchUp(ctx context.Context, l *link, indexes []*search.Index) (worked bool, _ error) {
	m, err := e.recognise(ctx, l)
	if err != nil {
		return false, err
	}
	claims, err := e.source.ReleasedClaims()
	if err := errors.Join(err, e.supply(m, append(slices.Clip(indexes), claims))); err != nil {
		return false, err
	}
	for ctx.Err() == nil {
		if busy, err := e.step(ctx, l, m); err != nil || !busy {
			return worked, err
		}
		worked = true
	}
	return worked, ctx.Err()
}

// recognise returns the model that the endpoint serves, and adopts it if it is new.
func (e *Embedder) recognise(ctx context.Context, l *link) (*model, error) {
	m, err := e.model(l)
	if err != nil || m != nil && l.known.Load() {
		return m, err
	}
	probed, _, err := l.ask(ctx, nil)
	if err == nil && (m == nil || !m.answered(probed)) {
		if m, err = calibrate(ctx, l, probed); err == nil {
			err = e.adopt(m)
		}
	}
	l.known.Store(err == nil)
	return m, err
}

func (e *Embedder) step(ctx context.Context, l *link, m *model) (busy bool, _ error) {
	if ids := m.wanted.some(batchSize); len(ids) > 0 {
		if err := e.embed(ctx, l, m, ids, maxTextBytes); err != nil {
			return false, err
		}
		return true, e.deliver(m, ids)
	}
	ids, last, err := e.source.TrustedAfter(m.through.Load(), batchSize)
	if err != nil || last == m.through.Load() {
		return false, err
	}
	if err := e.embed(ctx, l, m, ids, maxTextBytes); err != nil {
		return false, err
	}
	return true, e.advance(m, last)
}

// embed stores a vector of the first size bytes of each trusted text that has
// none. It reads the texts anew for every request, so what was revoked is not sent again.
func (e *Embedder) embed(ctx context.Context, l *link, m *model, ids []string, size int) error {
	ids, texts, err := e.unembedded(m, ids, size)
	if err != nil || len(ids) == 0 {
		return err
	}
	directions, err := m.embed(ctx, l, texts)
	switch half := len(ids) / 2; {
	case err == nil:
		return e.save(m, ids, directions)
	case !errors.Is(err, errInput):
		return err
	case half > 0:
		if err := e.embed(ctx, l, m, ids[:half], size); err != nil {
			return err
		}
		return e.embed(ctx, l, m, ids[half:], size)
	case size > minTextBytes:
		return e.embed(ctx, l, m, ids, size/2)
	}
	// One text that the model cannot take must not hold up the rest.
	return e.save(m, ids, [][]float32{nil})
}

// unembedded returns those of ids whose texts may be sent and have no vector, with the texts.
func (e *Embedder) unembedded(m *model, ids []string, size int) (lacking, texts []string, _ error) {
	found, err := e.load(m, ids)
	if err != nil {
		return nil, nil, err
	}
	trusted, err := e.source.TrustedTexts(ids)
	for i, text := range trusted {
		if _, has := found[ids[i]]; !has && text != "" {
			lacking, texts = append(lacking, ids[i]), append(texts, clip(text, size))
		}
	}
	return lacking, texts, err
}
