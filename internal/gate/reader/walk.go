package reader

import "strings"

// A jsonWalk adds one JSON document to a survey.
type jsonWalk struct {
	*survey
	evidence   string
	containers map[*node]int
}

// add adds the candidates in n. If a path picked n, it is itself the candidate text.
func (w jsonWalk) add(n *node, picked bool) {
	if !n.isLeaf() && (w.typed() || !picked) {
		for _, child := range n.children {
			w.add(child, false)
		}
		return
	}
	src := source{w.evidence, n.value(), n}
	words, parent := label(n)+" "+src.text, w.container(n.parent)
	switch {
	case w.full(), n.raw == "null" && !picked:
	case Is(w.kind, src.text):
		w.addCandidate(src, span{0, len(src.text)}, words, parent)
	case n.isString():
		w.addProse(src, w.addRegion(words, parent))
	}
}

// container returns the region of an object or array. An object's words are its
// own leaves, so that a name makes the address beside it relevant.
func (w jsonWalk) container(n *node) int {
	if n == nil {
		return noRegion
	}
	if _, ok := w.containers[n]; !ok {
		words := []string{label(n)}
		for _, child := range n.children {
			if n.isObject() && child.isLeaf() {
				words = append(words, child.value())
			}
		}
		w.containers[n] = w.addRegion(strings.Join(words, " "), w.container(n.parent))
	}
	return w.containers[n]
}

// label returns the nearest key above n.
func label(n *node) string {
	for n.parent != nil && n.parent.isArray() {
		n = n.parent
	}
	return n.key[:min(len(n.key), maxKeyBytes)]
}
