package node

import "sync"

// changes wakes any number of waiters, and costs nothing when there are none.
type changes struct {
	mu   sync.Mutex
	next chan struct{}
}

// Changed announces that something which the owner can see has changed. It
// never blocks.
func (n *Node) Changed() {
	n.changes.mu.Lock()
	defer n.changes.mu.Unlock()
	if n.changes.next != nil {
		close(n.changes.next)
		n.changes.next = nil
	}
}

// NextChange returns a channel that closes at the next change. To miss none,
// call it before looking at the node.
func (n *Node) NextChange() <-chan struct{} {
	n.changes.mu.Lock()
	defer n.changes.mu.Unlock()
	if n.changes.next == nil {
		n.changes.next = make(chan struct{})
	}
	return n.changes.next
}
