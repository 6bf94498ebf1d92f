package member

import "context"

// Publish signs the offers that [Member.Compare] found, all or none, each with this peer's accept.
func (m *Member) Publish(differences []Difference) error {
	return m.act(func(d *delivery) error {
		if err := mayOffer(d.me); err != nil {
			return err
		}
		for _, difference := range differences {
			for _, o := range difference.offers {
				if err := d.share(o.terms, o.text, Judge{}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// HandOver waits a while until another member holds every record that this peer
// does, and reports whether one did. With no network it returns at once.
func (m *Member) HandOver(ctx context.Context) bool {
	net := m.mesh.Load()
	ctx, cancel := context.WithTimeout(ctx, handOverTime)
	defer cancel()
	return net != nil && net.HandOver(ctx) == nil
}
