package registry

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/tiers/kv"
)

const follows kv.Table[importing.Job] = "follows" // source, a hash of its scope and paths

// Follow has a running peer import a job's files again whenever they change.
func (r *Registry) Follow(job importing.Job) error {
	if job.Source != importing.Printable(job.Source) || slices.ContainsFunc(job.Paths, func(path string) bool { return !filepath.IsAbs(path) }) {
		return fmt.Errorf("%w: a followed source has a printable name, and full paths", gate.ErrInvalid)
	}
	return r.space.Update(func(tx *kv.Tx) error {
		follows.Put(tx, kv.Key{job.Source, hashToken(fmt.Sprintf("%q %q", job.Scope, job.Paths))}, job)
		return nil
	})
}

// Unfollow ends the following of a source. Its documents stay.
func (r *Registry) Unfollow(source string) error {
	return r.space.Update(func(tx *kv.Tx) error {
		err := hint.With(fmt.Errorf("%w: source %.200q is not followed", gate.ErrNotFound, source), "see which are with: peer sources")
		for key := range follows.Under(tx, importing.Printable(source)) {
			follows.Delete(tx, append(kv.Key{source}, key...))
			err = nil
		}
		return err
	})
}

// Follows lists what is followed, by source.
func (r *Registry) Follows() (list []importing.Job, err error) {
	err = r.space.View(func(tx *kv.Tx) error {
		for _, job := range follows.Under(tx) {
			list = append(list, job)
		}
		return nil
	})
	return list, err
}

// EraseSubjects ends the following of files that are imported for some subjects, and forgets the tools' failures that name one.
func (r *Registry) EraseSubjects(subjects []string, namespace string) error {
	err := r.space.Update(func(tx *kv.Tx) error {
		for key, job := range follows.Under(tx) {
			if slices.Contains(subjects, job.Subject) && (namespace == "" || namespace == cmp.Or(job.Namespace, keeper.DefaultNamespace)) {
				follows.Delete(tx, key)
			}
		}
		return nil
	})
	return errors.Join(err, r.EraseFailures(func(why string) bool {
		return slices.ContainsFunc(subjects, func(name string) bool { return strings.Contains(why, name) })
	}))
}
