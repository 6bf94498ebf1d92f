package owner

import (
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/tiers"
)

// BeginImport starts a pass over a source's files.
func (o *Owner) BeginImport(source string, scope tiers.Scope) (keeper.Begun, error) {
	return o.gate().BeginImport(source, scope)
}

// ImportDocuments puts a batch of documents up for review, all or none.
func (o *Owner) ImportDocuments(batch keeper.Batch) (gate.Imported, error) {
	return o.gate().ImportDocuments(batch)
}

// EndImport puts up for review the deletion of what a pass did not find.
func (o *Owner) EndImport(sweep keeper.Sweep) (keeper.Changes, error) {
	return o.gate().EndImport(sweep)
}

// ConfirmDocuments accepts waiting versions that the person may not have read.
func (o *Owner) ConfirmDocuments(use string, ids ...string) ([]gate.Outcome, error) {
	return o.gate().ConfirmDocuments(use, ids...)
}

// Follow keeps a source in step with its files while the peer runs.
func (o *Owner) Follow(job importing.Job) error {
	return o.logged(o.node.Registry.Follow(job), "source followed")
}

// Unfollow ends that.
func (o *Owner) Unfollow(source string) error {
	return o.logged(o.node.Registry.Unfollow(source), "source no longer followed")
}

func (o *Owner) reportDocuments(s *Status) error {
	queued, _, _, err := o.gate().QueuedDocuments(0)
	s.Waiting, s.Warnings = s.Waiting+queued, append(s.Warnings, o.node.Follower.Troubles()...)
	return err
}
