package keeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/reader"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// A reading is one job for the quarantined reader. It is kept with each block
// that it made, so that it can be done again without a revoked source.
type reading struct {
	Op       tiers.Op    `json:"op"`
	Task     reader.Task `json:"task"`
	Evidence []string    `json:"evidence"`
}

// derive replies with a handle whatever the reader finds, and however it fails.
func (c *Conversation) derive(ctx context.Context, op gate.Op) (gate.Reply, error) {
	job := reading{Op: tiers.Op(op.Op), Task: reader.Task{Query: op.Query, Kind: op.Kind, Path: op.Path, Fields: op.Fields}}
	if err := job.Task.Validate(); err != nil {
		return gate.Reply{}, misuse{err}
	}
	evidence, err := c.evidenceFor(op)
	if err != nil {
		return gate.Reply{}, err
	}
	found := job.run(ctx, c.gate.Setup().Reader, c.caller, evidence)
	if err := ctx.Err(); err != nil {
		return gate.Reply{}, err
	}
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		return t.newHandle(c.caller, idsOf(t.keepFindings(c.caller, found))...), nil
	})
}

func (c *Conversation) evidenceFor(op gate.Op) ([]tiers.Block, error) {
	if op.Handle != "" {
		return read(c.gate, func(t *txn) ([]tiers.Block, error) { return t.behind(c.caller, op.Handle) })
	}
	if op.Op == gate.Each || strings.TrimSpace(op.Query) == "" {
		return nil, misuse{errors.New("each needs a handle; fill and crystallize need a handle or a query")}
	}
	indexes, err := c.gate.tier.Indexes(c.reach().Evidence()...)
	if err != nil {
		return nil, err
	}
	return read(c.gate, func(t *txn) (evidence []tiers.Block, _ error) {
		search.Rank(op.Query, maxEvidence, func(id string) bool {
			b, ok := t.Block(id)
			// A tool that returns the same text each time must not crowd out the rest.
			repeat := slices.ContainsFunc(evidence, func(e tiers.Block) bool { return e.Content == b.Content })
			if ok = ok && b.Sound(t.Now) && !repeat; ok {
				evidence = append(evidence, b)
			}
			return ok
		}, indexes...)
		return evidence, nil
	})
}

// keepFindings stores the findings whose evidence was not revoked while the reader worked.
func (t *txn) keepFindings(p caller, found []tiers.Block) (kept []tiers.Block) {
	for _, b := range found {
		if !slices.ContainsFunc(b.Derivation.Parents, func(id string) bool {
			parent, _ := t.Block(id)
			return !parent.Sound(t.Now) || parent.Held
		}) {
			kept = append(kept, t.quarantine(p, b))
		}
	}
	return kept
}

// run returns what the reader found, as untrusted blocks that are not yet stored.
// It reads one namespace's evidence at a time, the best match's first, so that
// each finding stays in the namespace of its origin.
func (job reading) run(ctx context.Context, r reader.Reader, p caller, evidence []tiers.Block) (found []tiers.Block) {
	for len(evidence) > 0 && (len(found) == 0 || job.Op == tiers.ByFill) {
		p.Namespace = evidence[0].Namespace
		var here, elsewhere []tiers.Block
		for _, b := range evidence {
			if b.Namespace == p.Namespace {
				here = append(here, b)
			} else {
				elsewhere = append(elsewhere, b)
			}
		}
		found, evidence = append(found, job.read(ctx, r, p, here)...), elsewhere
	}
	return found[:min(len(found), maxCandidates)]
}

func (job reading) read(ctx context.Context, r reader.Reader, p caller, evidence []tiers.Block) (found []tiers.Block) {
	if r == nil {
		r = reader.Deterministic{}
	}
	job.Evidence = idsOf(evidence)
	_, quotesOnly := r.(reader.Deterministic)
	for _, finding := range job.findings(ctx, r, evidence) {
		parents := evidence
		// A model may have been swayed by what it does not cite.
		if quotesOnly && job.Op != tiers.ByEach {
			parents = slices.DeleteFunc(slices.Clone(evidence), func(b tiers.Block) bool {
				return !slices.ContainsFunc(finding.Citations, func(c reader.Citation) bool { return c.ID == b.ID })
			})
		}
		if len(parents) > 0 {
			found = append(found, job.block(p, finding, parents))
		}
	}
	return found
}

func (job reading) findings(ctx context.Context, r reader.Reader, blocks []tiers.Block) []reader.Finding {
	evidence := make([]reader.Evidence, len(blocks))
	for i, b := range blocks {
		evidence[i] = reader.Evidence{ID: b.ID, Text: b.Text}
	}
	if job.Op != tiers.ByEach {
		return ask(ctx, r, job.Op == tiers.ByCrystallize, job.Task, evidence)
	}
	results := &tree{text: "[]", token: true}
	elements := reader.Elements(evidence[0].Text)
	for _, element := range elements[:min(len(elements), maxElements)] {
		result := &tree{text: "null", token: true}
		if found := ask(ctx, r, len(job.Task.Fields) > 0, job.Task, []reader.Evidence{{ID: evidence[0].ID, Text: element}}); len(found) > 0 {
			result.text, result.token = found[0].Value, found[0].Token
		}
		results.children = append(results.children, result)
	}
	return []reader.Finding{{Value: string(results.json()), Token: true}}
}

// ask returns the reader's findings that hold up. Its errors depend on
// untrusted text, so they count as finding nothing.
func ask(ctx context.Context, r reader.Reader, summarise bool, task reader.Task, evidence []reader.Evidence) (found []reader.Finding) {
	var err error
	if summarise {
		found = make([]reader.Finding, 1)
		found[0], err = r.Crystallize(ctx, task, evidence)
	} else {
		found, err = r.Fill(ctx, task, evidence)
	}
	if err != nil {
		return nil
	}
	found = slices.DeleteFunc(found, func(f reader.Finding) bool {
		return len(f.Value) > maxOutput || !utf8.ValidString(f.Value) || f.Token && !json.Valid([]byte(f.Value)) || reader.Check(f, evidence) != nil
	})
	return found[:min(len(found), maxCandidates)]
}

// block makes a finding untrusted, and no longer-lived than any of its parents.
func (job reading) block(p caller, f reader.Finding, parents []tiers.Block) tiers.Block {
	kind := "summary"
	if job.Op == tiers.ByFill {
		kind = cmp.Or(job.Task.Kind, "text")
	}
	b := p.block(tiers.Untrusted, job.Op, kind, f.Value, sourcesOf(parents)...)
	// An array or object goes to a tool as a string: spliced in, it would be leaves that no use names.
	b.Token = f.Token && !strings.ContainsAny(f.Value, `[{"`)
	b.Derivation.Parents = idsOf(parents)
	b.Derivation.Task, _ = json.Marshal(job)
	for _, c := range f.Citations {
		b.Derivation.Cited = append(b.Derivation.Cited, tiers.Span{Block: c.ID, Start: c.Start, End: c.End})
	}
	for _, parent := range parents {
		b.ExpiresAt, b.Derivation.Partial = sooner(b.ExpiresAt, parent.ExpiresAt), b.Derivation.Partial || parent.Derivation.Partial
	}
	if job.Op == tiers.ByEach && len(reader.Elements(parents[0].Text)) > maxElements {
		b.Derivation.Partial = true
	}
	return b
}

// sooner treats the zero time as never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
