package rangeset

const cacheFormat = 1

// MarshalBinary brings the cache up to date and encodes it, so that a restart
// need not scan the store. The result holds only until the store next changes.
func (x *Index) MarshalBinary() ([]byte, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.invalidate()
	if err := x.refresh(&x.root, Range{}); err != nil {
		return nil, err
	}
	return x.root.appendTo([]byte{cacheFormat}), nil
}

// UnmarshalBinary restores what MarshalBinary returned. The caller must Touch
// every key that has changed since.
func (x *Index) UnmarshalBinary(saved []byte) error {
	in := reader{rest: saved}
	in.require(in.byte() == cacheFormat)
	root := in.node(0)
	if err := in.finish(); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.root = root
	return nil
}

func (n *node) appendTo(out []byte) []byte {
	out = AppendSummary(out, n.summary)
	if n.summary.Count > leafKeys {
		for i := range n.children {
			out = n.children[i].appendTo(out)
		}
	}
	return out
}

func (in *reader) node(digits int) node {
	n := node{summary: in.summary(), fresh: true}
	if n.summary.Count > leafKeys && in.require(digits < maxDigits) {
		n.children = new([fanout]node)
		for i := range n.children {
			n.children[i] = in.node(digits + 1)
		}
	}
	return n
}
