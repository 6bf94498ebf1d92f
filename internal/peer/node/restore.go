package node

import "errors"

// suspendAfterRestore withholds every credential that a backup brought back. The
// backup cannot know which were spent, cancelled or revoked after it was made,
// so only the owner can say which should work.
//
// The owner's token needs nothing, since a restore makes a new one. Nor do the
// local agent's, which are derived from it.
func (n *Node) suspendAfterRestore() error {
	return n.Home.AfterRestore(func() error {
		return errors.Join(n.Registry.SuspendAgents(), n.Community.SuspendInvitations())
	})
}
