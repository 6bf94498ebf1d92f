package keeper

import "iter"

// take yields the first limit items: a page's worth if limit is 0, and all if it is negative.
func take[T any](items iter.Seq[T], limit int) iter.Seq[T] {
	if limit == 0 {
		limit = defaultPage
	}
	return func(yield func(T) bool) {
		taken := 0
		for item := range items {
			if taken++; !yield(item) || taken == limit {
				return
			}
		}
	}
}

func keysOf[K, V any](pairs iter.Seq2[K, V]) iter.Seq[K] {
	return func(yield func(K) bool) {
		pairs(func(key K, _ V) bool { return yield(key) })
	}
}

func where[T any](items iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		items(func(item T) bool { return !keep(item) || yield(item) })
	}
}
