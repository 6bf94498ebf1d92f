package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
)

// ErrModel means that a model gave no answer when the owner was adding it.
var ErrModel = errors.New("the model does not answer")

const reviewers kv.Table[review.Spec] = "reviewers" // by name

func (r *Registry) seatReviewers() error {
	specs, err := r.Reviewers()
	if err != nil {
		return err
	}
	for _, spec := range specs {
		reviewer, err := spec.Open()
		if err != nil {
			return fmt.Errorf("reviewer %s: %w", spec.Name, err)
		}
		r.seat(spec.Name, reviewer)
	}
	return nil
}

// seat replaces the gate's reviewer of that name, and leaves the others.
func (r *Registry) seat(name string, with ...keeper.NamedReviewer) {
	r.gate.Configure(func(s *keeper.Setup) {
		others := slices.DeleteFunc(slices.Clone(s.Reviewers), func(seated keeper.NamedReviewer) bool { return seated.Name == name })
		s.Reviewers = append(others, with...)
		// Commands go first: they cost less, and a reject spares the rest.
		slices.SortFunc(s.Reviewers, func(a, b keeper.NamedReviewer) int {
			return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
		})
	})
}

// Reviewers lists the automatic reviewers by name.
func (r *Registry) Reviewers() (list []review.Spec, err error) {
	err = r.space.View(func(tx *kv.Tx) error {
		for _, spec := range reviewers.Under(tx) {
			list = append(list, spec)
		}
		return nil
	})
	return list, err
}

// AddReviewer registers a reviewer. With probe, a model must first answer one
// harmless question.
func (r *Registry) AddReviewer(ctx context.Context, spec review.Spec, probe bool) error {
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
	r.seating.Lock()
	defer r.seating.Unlock()
	err = r.space.Update(func(tx *kv.Tx) error {
		if reviewers.Has(tx, kv.Key{spec.Name}) {
			return hint.With(fmt.Errorf("reviewer %s is %w", spec.Name, ErrRegistered), "first run: peer reviewer remove "+spec.Name)
		}
		reviewers.Put(tx, kv.Key{spec.Name}, spec)
		return nil
	})
	if err == nil {
		r.seat(spec.Name, reviewer)
	}
	return err
}

// RemoveReviewer stops asking a reviewer. Its past verdicts stand.
func (r *Registry) RemoveReviewer(name string) error {
	r.seating.Lock()
	defer r.seating.Unlock()
	err := r.space.Update(func(tx *kv.Tx) error {
		if !reviewers.Has(tx, kv.Key{name}) {
			return unregistered("reviewer", name)
		}
		reviewers.Delete(tx, kv.Key{name})
		return nil
	})
	if err == nil {
		r.seat(name)
	}
	return err
}
