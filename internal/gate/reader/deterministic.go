package reader

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Deterministic is the reader that needs no model. It only quotes: every value
// is a span of the evidence, and the same task and evidence give the same result.
type Deterministic struct{}

var _ Reader = Deterministic{}

// Fill returns distinct values of the task's kind, those nearest the query's
// words first and otherwise in the order of the evidence. Text that has nothing
// to do with the query is left out, unless a path picked it.
func (Deterministic) Fill(ctx context.Context, task Task, evidence []Evidence) ([]Finding, error) {
	if err := task.Validate(); err != nil {
		return nil, err
	}
	steps, _ := parsePath(task.Path)
	s, err := newSurvey(ctx, task.Kind, scope{steps: steps, whole: len(steps) > 0}, evidence)
	if err != nil {
		return nil, err
	}
	order := make([]int, len(s.candidates))
	for i := range order {
		order[i] = i
	}
	if task.Query != "" {
		score, err := s.scorer(ctx)
		if err != nil {
			return nil, err
		}
		scores := score(task.Query)
		if !s.typed() && len(steps) == 0 {
			order = slices.DeleteFunc(order, func(i int) bool { return scores[i].total == 0 })
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b].total, scores[a].total) })
	}
	var findings []Finding
	for _, i := range order {
		c := s.candidates[i]
		if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Value == c.value() }) {
			if findings = append(findings, c.finding()); len(findings) == maxFindings {
				break
			}
		}
	}
	return findings, nil
}

// Crystallize fills each field with the value of its kind that stands nearest
// its name, or else with the evidence's only value of that kind. The query
// chooses among records. With no fields, the summary is {"summary": the best passages}.
func (d Deterministic) Crystallize(ctx context.Context, task Task, evidence []Evidence) (Finding, error) {
	if err := task.Validate(); err != nil {
		return Finding{}, err
	}
	if len(task.Fields) == 0 {
		passages, err := d.Fill(ctx, task, evidence)
		if err != nil {
			return Finding{}, err
		}
		var quotes []string
		var citations []Citation
		for _, p := range passages {
			if !slices.ContainsFunc(quotes, func(q string) bool { return strings.Contains(q, p.Value) }) {
				quotes, citations = append(quotes, p.Value), append(citations, p.Citations...)
			}
		}
		return summary(map[string]any{"summary": strings.Join(quotes, "\n\n")}, citations)
	}

	steps, _ := parsePath(task.Path)
	values := map[string]any{}
	var citations []Citation
	for _, kind := range slices.Compact(slices.Sorted(maps.Values(task.Fields))) {
		s, err := newSurvey(ctx, kind, scope{steps: steps}, evidence)
		if err != nil {
			return Finding{}, err
		}
		score, err := s.scorer(ctx)
		if err != nil {
			return Finding{}, err
		}
		byQuery := score(task.Query)
		for _, name := range slices.Sorted(maps.Keys(task.Fields)) {
			if task.Fields[name] != kind {
				continue
			}
			values[name] = nil
			if c, ok := s.choose(name, score(name), byQuery); ok {
				f := c.finding()
				values[name], citations = f.Value, append(citations, f.Citations...)
				if f.Token {
					values[name] = json.RawMessage(f.Value)
				}
			}
		}
	}
	return summary(values, citations)
}

// choose returns the candidate for a field. A JSON key of exactly that name beats any ranking.
func (s *survey) choose(name string, byName, byQuery []relevance) (c candidate, ok bool) {
	exact := func(c candidate) bool { return c.node != nil && strings.EqualFold(label(c.node), name) }
	anyExact := slices.ContainsFunc(s.candidates, exact)
	best := -1.0
	for i, other := range s.candidates {
		named := byName[i].own > 0 || s.typed() && byName[i].near > 0
		if score := byName[i].total + byQuery[i].total; score > best && (exact(other) || named && !anyExact) {
			c, best, ok = other, score, true
		}
	}
	if ok || !s.typed() || len(s.candidates) == 0 {
		return c, ok
	}
	c = s.candidates[0]
	return c, !slices.ContainsFunc(s.candidates, func(other candidate) bool { return other.value() != c.value() })
}

func summary(values map[string]any, citations []Citation) (Finding, error) {
	if len(citations) == 0 {
		return Finding{}, ErrNothing
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false) // a reviewer reads this
	if err := encoder.Encode(values); err != nil {
		return Finding{}, err
	}
	return Finding{Value: strings.TrimSuffix(b.String(), "\n"), Token: true, Citations: citations}, nil
}
