package rangeset

import "slices"

// Sorted is a Store in memory: distinct keys in ascending order.
type Sorted []Key

// Keys implements Store.
func (s Sorted) Keys(r Range, yield func(Key) bool) error {
	start, _ := slices.BinarySearchFunc(s, r.first, Key.Compare)
	for _, k := range s[start:] {
		if !r.Contains(k) || !yield(k) {
			break
		}
	}
	return nil
}
