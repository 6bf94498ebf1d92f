package member

// CatchUp asks the other members what this peer has missed, and withholds every claim until
// then: one may have been disputed meanwhile. If nobody answers, only the guard of silence is left.
// The channel is closed when it is over. It does nothing before [Member.Start].
func (m *Member) CatchUp() <-chan struct{} {
	done := make(chan struct{})
	net, tier := m.mesh.Load(), m.tier.Load()
	if net == nil || tier == nil {
		close(done)
		return done
	}
	release := tier.WithholdForCatchUp()
	net.Rejoin(func() {
		release()
		close(done)
	})
	return done
}
