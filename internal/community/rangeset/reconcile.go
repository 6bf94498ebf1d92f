package rangeset

import "slices"

// Answer replies to one query from another side's Missing. It keeps no state
// between queries.
func (x *Index) Answer(query []byte) (answer []byte, err error) {
	ranges, err := ParseRanges(query)
	if err != nil {
		return nil, err
	}
	for _, r := range ranges {
		keys, err := x.list(r, listKeys+1)
		if err != nil {
			return nil, err
		}
		if len(keys) <= listKeys {
			answer = append(answer, byte(len(keys)))
			for _, k := range keys {
				answer = append(answer, k[:]...)
			}
			continue
		}
		parts, err := x.split(r)
		if err != nil {
			return nil, err
		}
		answer = append(answer, splitMark)
		for _, part := range parts {
			answer = AppendSummary(answer, part)
		}
	}
	return answer, nil
}

// Missing finds every key that another set has and this one lacks. It starts
// from the summary of that whole set, and puts queries to its Answer through ask.
//
// What it finds goes to fetch, in batches that ParseRanges accepts. A range is
// a single key, or one in which this set has little or nothing: so a new set
// asks no query and fetches the zero Range. Fetch may change the store.
//
// It descends only where this set has keys, so a hostile answer cannot prolong
// it beyond one walk of this set.
func (x *Index) Missing(theirs Summary, ask func(query []byte) ([]byte, error), fetch func([]Range) error) error {
	mine, err := x.Summary(Range{})
	if err != nil {
		return err
	}
	s := search{index: x}
	s.compare(Range{}, mine, theirs)
	for {
		slices.SortFunc(s.wanted, byFirst)
		for batch := range slices.Chunk(s.wanted, MaxRanges) {
			if err := fetch(batch); err != nil {
				return err
			}
		}
		s.wanted = nil
		if len(s.differing) == 0 {
			return nil
		}
		if err := s.descend(ask); err != nil {
			return err
		}
	}
}

func byFirst(a, b Range) int { return a.first.Compare(b.first) }

type search struct {
	index     *Index
	differing []Range // a stack: going deep first keeps it short
	wanted    []Range
}

func (s *search) compare(r Range, mine, theirs Summary) {
	switch {
	case theirs.Count == 0 || mine == theirs:
	case mine.Count <= theirs.Count/streamRatio:
		s.wanted = append(s.wanted, r)
	default:
		s.differing = append(s.differing, r)
	}
}

// descend asks about the deepest differing ranges.
func (s *search) descend(ask func([]byte) ([]byte, error)) error {
	keep := max(0, len(s.differing)-MaxRanges)
	asked := slices.SortedFunc(slices.Values(s.differing[keep:]), byFirst)
	s.differing = s.differing[:keep]

	answer, err := ask(AppendRanges(nil, asked...))
	if err != nil {
		return err
	}
	in := &reader{rest: answer}
	for _, r := range asked {
		if mark := in.byte(); mark == splitMark {
			err = s.compareParts(r, in)
		} else {
			err = s.compareList(r, int(mark), in)
		}
		if err != nil {
			return err
		}
	}
	return in.finish()
}

func (s *search) compareParts(r Range, in *reader) error {
	if !in.require(r.digits < maxDigits) {
		return in.err
	}
	mine, err := s.index.split(r)
	for digit := range mine {
		s.compare(r.child(digit), mine[digit], in.summary())
	}
	return err
}

func (s *search) compareList(r Range, n int, in *reader) error {
	if !in.require(n <= listKeys) || n == 0 {
		return in.err
	}
	theirs := make([]Key, n)
	for i := range theirs {
		theirs[i] = Key(in.bytes(len(Key{})))
		if !in.require(r.Contains(theirs[i]) && (i == 0 || theirs[i-1].Compare(theirs[i]) < 0)) {
			return in.err
		}
	}
	mine, err := s.index.list(r, leafKeys+1)
	if err != nil {
		return err
	}
	for _, k := range theirs {
		_, held := slices.BinarySearchFunc(mine, k, Key.Compare)
		if !held && len(mine) > leafKeys { // too many to have listed them all
			found, err := s.index.list(Only(k), 1)
			if err != nil {
				return err
			}
			held = len(found) > 0
		}
		if !held {
			s.wanted = append(s.wanted, Only(k))
		}
	}
	return nil
}
