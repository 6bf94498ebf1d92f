package registry

import (
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/project"
	"github.com/witan/witan/internal/tiers/kv"
)

// projects lets a second clone find a namespace that was named before its project had that origin.
const projects kv.Table[string] = "projects" // origin → namespace

// Project returns a repository with its namespace: its own if it has been given one, or else that of its origin's other clones.
func (r *Registry) Project(repo project.Repository) (project.Repository, error) {
	if err := CheckNamespace(repo.Namespace); err != nil {
		return repo, hint.With(err, "change it with: git config witan.namespace NAME")
	}
	err := r.space.Update(func(tx *kv.Tx) error {
		known, ok := projects.Get(tx, kv.Key{repo.Origin})
		if ok && !repo.Named {
			repo.Namespace = known
		} else if !ok && repo.Origin != "" {
			projects.Put(tx, kv.Key{repo.Origin}, repo.Namespace)
		}
		return nil
	})
	return repo, err
}
