package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/tiers/kv"
)

// ErrModel means that a model gave no answer when the owner was adding it.
var ErrModel = errors.New("the model does not answer")

const reviewers kv.Table[review.Spec] = "reviewers" // by name

// panel keeps the gate's reviewers and reader in step with the store and the settings.
type panel struct {
	mu          sync.Mutex
	reader      llm.Endpoint
	readerError error
}

func (n *Node) openReviewers() error {
	specs, err := n.Reviewers()
	if err != nil {
		return err
	}
	for _, spec := range specs {
		reviewer, err := spec.Open()
		if err != nil {
			return fmt.Errorf("reviewer %s: %w", spec.Name, err)
		}
		n.seat(spec.Name, reviewer)
	}
	n.configureReader()
	n.Home.Config.Watch(n.configureReader)
	n.onStatus(func(s *Status) error {
		n.panel.mu.Lock()
		defer n.panel.mu.Unlock()
		if err := n.panel.readerError; err != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf("the reader.* settings are not in use: %v", err))
		}
		return nil
	})
	return nil
}

// seat replaces the gate's reviewer of that name, and leaves the others.
func (n *Node) seat(name string, with ...keeper.NamedReviewer) {
	n.Gate.Configure(func(s *keeper.Setup) {
		others := slices.DeleteFunc(slices.Clone(s.Reviewers), func(r keeper.NamedReviewer) bool { return r.Name == name })
		s.Reviewers = append(others, with...)
		// Commands go first: they cost less, and a reject spares the rest.
		slices.SortFunc(s.Reviewers, func(a, b keeper.NamedReviewer) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
		})
	})
}

func (n *Node) configureReader() {
	n.panel.mu.Lock()
	defer n.panel.mu.Unlock()
	c := n.Home.Config
	endpoint := llm.Endpoint{Model: home.ReaderModel.Get(c), URL: home.ReaderURL.Get(c), KeyEnv: home.ReaderKeyEnv.Get(c)}
	if endpoint == n.panel.reader {
		return
	}
	client, err := llm.New(endpoint)
	n.Gate.Configure(func(s *keeper.Setup) {
		if s.Reader = nil; err == nil {
			s.Reader = review.Reader{Model: client}
		}
	})
	if n.panel.reader, n.panel.readerError = endpoint, err; endpoint.Model == "" {
		n.panel.readerError = nil
	}
}

// Reviewers lists the automatic reviewers by name.
func (n *Node) Reviewers() (list []review.Spec, err error) {
	err = n.registry().View(func(tx *kv.Tx) error {
		for _, spec := range reviewers.Under(tx) {
			list = append(list, spec)
		}
		return nil
	})
	return list, err
}

// AddReviewer registers a reviewer. With probe, a model must first answer one
// harmless question.
func (n *Node) AddReviewer(ctx context.Context, spec review.Spec, probe bool) error {
	if err := checkRegistered("reviewer", spec.Name, keeper.ReservedNames...); err != nil {
		return err
	}
	reviewer, err := spec.Open()
	if err != nil {
		return fmt.Errorf("reviewer %s %w: %w", spec.Name, ErrRegistration, err)
	}
	if probe && spec.Model != nil {
		if _, err := reviewer.Review(ctx, review.Example{Text: "The office is closed on Sundays."}.Pane()); err != nil {
			return hint.With(fmt.Errorf("%w: %w", ErrModel, err), "nothing was changed; to add it all the same, use --no-check")
		}
	}
	n.panel.mu.Lock()
	defer n.panel.mu.Unlock()
	err = n.registry().Update(func(tx *kv.Tx) error {
		if reviewers.Has(tx, kv.Key{spec.Name}) {
			return hint.With(fmt.Errorf("reviewer %s is %w", spec.Name, ErrRegistered), "first run: peer reviewer remove "+spec.Name)
		}
		reviewers.Put(tx, kv.Key{spec.Name}, spec)
		return nil
	})
	if err == nil {
		n.seat(spec.Name, reviewer)
	}
	return n.logged(err, "reviewer added", "reviewer", spec.Name)
}

// RemoveReviewer stops asking a reviewer. Its past verdicts stand.
func (n *Node) RemoveReviewer(name string) error {
	n.panel.mu.Lock()
	defer n.panel.mu.Unlock()
	err := n.registry().Update(func(tx *kv.Tx) error {
		if !reviewers.Has(tx, kv.Key{name}) {
			return unregistered("reviewer", name)
		}
		reviewers.Delete(tx, kv.Key{name})
		return nil
	})
	if err == nil {
		n.seat(name)
	}
	return n.logged(err, "reviewer removed", "reviewer", name)
}
