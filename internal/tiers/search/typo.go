package search

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
)

// The shorter a word, the more real words lie near it, and the less is corrected.
const (
	lettersForOneMistake  = 4 // a letter dropped, added or swapped
	lettersForWrongLetter = 5
	lettersForTwoMistakes = 9
	correctionsPerWord    = 2
)

// A letterSet says roughly which letters a word has. One typing mistake changes
// at most two of its bits, which rules out most words without comparing them.
type letterSet uint32

func lettersOf(word string) (set letterSet) {
	for _, r := range word {
		set |= 1 << (r % 32)
	}
	return set
}

// corrections returns the stems of the indexed words nearest to word, commonest first.
func (p *pool) corrections(word string) []string {
	typed, letters := []rune(word), lettersOf(word)
	if len(typed) < lettersForOneMistake {
		return nil
	}
	allowed, changedBits := 1, 1
	if len(typed) >= lettersForTwoMistakes {
		allowed, changedBits = 2, 4
	} else if len(typed) >= lettersForWrongLetter {
		changedBits = 2
	}
	nearest := map[string]int{}
	near := func(known letterSet, length int) bool {
		return bits.OnesCount32(uint32(known^letters)) <= changedBits && len(typed)-allowed <= length && length <= len(typed)+allowed
	}
	for known := range p.spellings(near) {
		if fillers[known] {
			continue // "form" is no mistake for "for"
		}
		d := mistakes(typed, []rune(known))
		if d < allowed {
			allowed = d
			clear(nearest)
		}
		if d == allowed {
			key := stem(known)
			if p.frequency(key) == 0 {
				key = known // it is a stem already
			}
			nearest[key] = p.frequency(key)
		}
	}
	stems := slices.SortedFunc(maps.Keys(nearest), func(a, b string) int {
		return cmp.Or(cmp.Compare(nearest[b], nearest[a]), cmp.Compare(a, b))
	})
	return stems[:min(len(stems), correctionsPerWord)]
}

// mistakes counts the letters added, dropped, changed or swapped between a and b.
func mistakes(a, b []rune) int {
	var rows [3][maxTermBytes + 1]uint8
	older, old, row := &rows[0], &rows[1], &rows[2]
	for j := range len(b) + 1 {
		row[j] = uint8(j)
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = uint8(i + 1)
		for j := range b {
			changed := old[j]
			if a[i] != b[j] {
				changed++
			}
			row[j+1] = min(changed, old[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return int(row[len(b)])
}
