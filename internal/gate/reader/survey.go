package reader

import (
	"context"
	"strconv"

	"github.com/witan/witan/internal/tiers/search"
)

// A survey holds the candidates of one kind and the regions that they lie in:
// a value in a sentence in a paragraph, or a leaf in nested objects. A
// candidate is as relevant as its regions together.
type survey struct {
	kind       string
	candidates []candidate
	regions    []region
}

type region struct {
	words  string
	parent int // an earlier region, or noRegion
}

const noRegion = -1

type candidate struct {
	source
	span
	region int
}

// A source is a text to look in: some evidence, or a JSON value inside it.
type source struct {
	evidence string
	text     string
	node     *node
}

// A scope is the part of JSON evidence to read. With steps, prose is not read.
type scope struct {
	steps []step
	whole bool // what the steps lead to is itself the text wanted, even an object
}

func newSurvey(ctx context.Context, kind string, within scope, evidence []Evidence) (*survey, error) {
	s, size := &survey{kind: kind}, 0
	for _, e := range evidence {
		size += len(e.Text)
	}
	if size > maxEvidenceBytes {
		return nil, ErrTooLarge
	}
	for _, e := range evidence {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if root := parseJSON(e.Text); root != nil {
			walk := jsonWalk{survey: s, evidence: e.ID, containers: map[*node]int{}}
			follow(root, within.steps, func(n *node) { walk.add(n, within.whole) })
		} else if len(within.steps) == 0 {
			s.addProse(source{evidence: e.ID, text: e.Text}, s.addRegion(e.Text, noRegion))
		}
		if s.full() {
			return nil, ErrTooLarge
		}
	}
	return s, nil
}

func (s *survey) typed() bool { return extractors[s.kind].clues != "" }
func (s *survey) full() bool  { return len(s.regions) > maxRegions }

func (s *survey) addRegion(words string, parent int) int {
	s.regions = append(s.regions, region{words, parent})
	return len(s.regions) - 1
}

func (s *survey) addCandidate(src source, at span, words string, parent int) {
	s.candidates = append(s.candidates, candidate{src, at, s.addRegion(words, parent)})
}

// relevance is how well a query matches a candidate's own words, the region
// just around them, and all its regions together.
type relevance struct{ own, near, total float64 }

// scorer indexes the regions once, for any number of queries.
func (s *survey) scorer(ctx context.Context) (func(query string) []relevance, error) {
	index := search.New()
	for i, r := range s.regions {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		index.Add(strconv.Itoa(i), r.words)
	}
	return func(query string) []relevance {
		scores := make([]float64, len(s.regions))
		for _, hit := range search.Rank(query, len(s.regions), nil, index) {
			i, _ := strconv.Atoi(hit.ID)
			scores[i] = hit.Score
		}
		relevances := make([]relevance, len(s.candidates))
		for i, c := range s.candidates {
			relevances[i].own = scores[c.region]
			if around := s.regions[c.region].parent; around != noRegion {
				relevances[i].near = scores[around]
			}
			for r := c.region; r != noRegion; r = s.regions[r].parent {
				relevances[i].total += scores[r]
			}
		}
		return relevances
	}, nil
}

func (c candidate) value() string { return c.text[c.start:c.end] }

func (c candidate) finding() Finding {
	f, at := Finding{Value: c.value()}, c.span
	if n := c.node; n != nil {
		whole := len(f.Value) == len(c.text)
		if at = (span{n.offsetOf(c.start), n.offsetOf(c.end)}); f.Value == "" {
			at = span{n.start, n.start + len(n.raw)}
		}
		if f.Token = whole && !n.isString(); whole && n.isLeaf() {
			f.Path = n.path()
		}
	}
	f.Citations = []Citation{{c.evidence, at.start, at.end}}
	return f
}
