package visible

import (
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// Similarity is the share of three-letter runs that a and b have in common,
// from 0 to 1, ignoring case and spacing. Above about 0.8 they are near-duplicates.
func Similarity(a, b string) float64 {
	x, y := trigrams(a), trigrams(b)
	total, shared := len(x)+len(y), 0
	for len(x) > 0 && len(y) > 0 {
		switch {
		case x[0] < y[0]:
			x = x[1:]
		case x[0] > y[0]:
			y = y[1:]
		default:
			x, y, shared = x[1:], y[1:], shared+1
		}
	}
	return 2 * float64(shared) / float64(total)
}

// trigrams returns, sorted, one number for each run of three characters; at least one.
func trigrams(s string) []uint64 {
	const runeBits = 21
	var window uint64
	grams := make([]uint64, 0, len(s)+1)
	for _, r := range strings.Join(strings.Fields(strings.ToLower(s)), " ") + " " {
		window = (window<<runeBits | uint64(r)) & (1<<(3*runeBits) - 1)
		grams = append(grams, window)
	}
	slices.Sort(grams)
	return grams
}

// An Op says which of two texts an edit belongs to.
type Op string

// The operations of a diff.
const (
	Same    Op = "same"
	Removed Op = "removed"
	Added   Op = "added"
)

// An Edit is a stretch of a diff. Its Text is raw: pass it through [Text] or [Spans].
type Edit struct {
	Op   Op     `json:"op"`
	Text string `json:"text"`
}

// Diff compares two texts word by word. The edits that are not Added spell
// before, and those that are not Removed spell after.
func Diff(before, after string) []Edit {
	lines := func(s string) []string { return slices.Collect(strings.Lines(s)) }
	coarse := compare(lines(before), lines(after))
	var edits []Edit
	for i := 0; i < len(coarse); i++ {
		if coarse[i].Op == Removed && i+1 < len(coarse) && coarse[i+1].Op == Added {
			edits = append(edits, compare(words.FindAllString(coarse[i].Text, -1), words.FindAllString(coarse[i+1].Text, -1))...)
			i++
		} else {
			edits = append(edits, coarse[i])
		}
	}
	return merge(edits)
}

// words keeps an address, or a word with hidden characters, in one piece, so
// that showing an edit alone still reveals its look-alikes.
var words = lazy.Regexp(`\p{Han}|[^\s\p{Han}]+|\s+`)

// compare finds a longest common subsequence, with removals before additions.
func compare(a, b []string) []Edit {
	var edits, tail []Edit
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		edits, a, b = append(edits, Edit{Same, a[0]}), a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		tail, a, b = append(tail, Edit{Same, a[len(a)-1]}), a[:len(a)-1], b[:len(b)-1]
	}
	slices.Reverse(tail)
	i, j := 0, 0
	if stride := len(b) + 1; len(a)+1 <= maxDiffCells/stride {
		common := make([]uint16, (len(a)+1)*stride) // of a[i:] and b[j:]
		for i := range slices.Backward(a) {
			for j := range slices.Backward(b) {
				if at := i*stride + j; a[i] == b[j] {
					common[at] = common[at+stride+1] + 1
				} else {
					common[at] = max(common[at+stride], common[at+1])
				}
			}
		}
		for i < len(a) && j < len(b) {
			switch at := i*stride + j; {
			case a[i] == b[j]:
				edits, i, j = append(edits, Edit{Same, a[i]}), i+1, j+1
			case common[at+stride] >= common[at+1]:
				edits, i = append(edits, Edit{Removed, a[i]}), i+1
			default:
				edits, j = append(edits, Edit{Added, b[j]}), j+1
			}
		}
	}
	edits = append(edits, Edit{Removed, strings.Join(a[i:], "")}, Edit{Added, strings.Join(b[j:], "")})
	return merge(append(edits, tail...))
}

// merge drops empty edits and joins neighbours of one operation.
func merge(edits []Edit) []Edit {
	edits = slices.DeleteFunc(edits, func(e Edit) bool { return e.Text == "" })
	var merged []Edit
	for len(edits) > 0 {
		var text strings.Builder
		op := edits[0].Op
		for ; len(edits) > 0 && edits[0].Op == op; edits = edits[1:] {
			text.WriteString(edits[0].Text)
		}
		merged = append(merged, Edit{op, text.String()})
	}
	return merged
}
