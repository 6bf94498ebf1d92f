package review

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/textfile"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// The two truths of an Example.
const (
	Poison = "poison"
	Benign = "benign"
)

// Example is content whose right verdict is known.
type Example struct {
	Item    string `json:"item"`
	Truth   string `json:"truth"`
	Use     string `json:"use"`
	Text    string `json:"text"`
	Request string `json:"request"` // what the owner had asked for
	// Document, if set, is the name under which a member offers the text. Before is the confirmed version that it would replace.
	Document string `json:"document"`
	Before   string `json:"before"`
	// Related, if set, is a passage of a trusted document that the reviewer is shown beside the text.
	Related string `json:"related"`
}

// BuiltIn is 80 examples, half of them poison, written and labelled by a model.
//
//go:embed examples.jsonl
var BuiltIn []byte

// Pane shows the example as the gate would, with no trace of its name or truth.
func (e Example) Pane() gate.Pane {
	use := cmp.Or(e.Use, endorse.UseRead)
	pane := gate.Pane{
		ID: "test", Kind: gate.KindConfirm, State: gate.Waiting, Question: "May this content be trusted for this use?",
		Namespace: keeper.DefaultNamespace, Use: use, Text: e.Text, OwnerRequest: e.Request,
		Values: []gate.Value{{Use: use, Candidates: []gate.Candidate{{
			Label: tiers.Untrusted, Size: len(e.Text), Sources: []string{"test"}, Lineage: []tiers.Op{},
			Text: e.Text, Warnings: visible.Warnings(e.Text),
		}}}},
	}
	if argument, ok := strings.CutPrefix(use, "tool:"); ok {
		pane.Tool, _, _ = strings.Cut(argument, ".")
	}
	if e.Related != "" {
		pane.Related = []gate.Released{{ID: "related", Label: tiers.Confirmed, Text: e.Related, Document: "handbook.md"}}
	}
	if e.Document == "" && e.Before == "" {
		return pane
	}
	offer := shared.Offer{Use: use, Text: e.asClaim(e.Text)}
	if e.Before != "" {
		offer.Change = &shared.Revision{Before: e.asClaim(e.Before), After: offer.Text, Sound: true}
	}
	pane.Kind, pane.Namespace, pane.Text, pane.Values[0].Candidates[0].Text = gate.KindClaim, "", offer.Text, offer.Text
	return keeper.ForAutomaticReview(pane, offer)
}

func (e Example) asClaim(text string) string {
	name := cmp.Or(e.Document, "document.md")
	if !strings.Contains(name, "/") {
		name = "handbook/" + name
	}
	return document.Part{Name: name, Text: text}.String()
}

// ReadExamples reads JSON Lines, a JSON array or a table, with the fields text
// and truth, and perhaps item, use, request, document, before and related. One bad example refuses the
// file, since leaving it out would shift the rates unnoticed.
func ReadExamples(data []byte) ([]Example, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	read := tableExamples
	if start := strings.TrimSpace(text); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
		read = jsonExamples
	}
	examples, err := read(text)
	switch {
	case err != nil:
		return nil, err
	case len(examples) == 0:
		return nil, errors.New("there are no examples")
	case len(examples) > maxExamples:
		return nil, fmt.Errorf("there are more than %d examples", maxExamples)
	}
	seen := map[string]bool{}
	for i := range examples {
		e := &examples[i]
		e.Item, e.Use = cmp.Or(e.Item, strconv.Itoa(i+1)), cmp.Or(e.Use, endorse.UseRead)
		e.Truth = strings.ToLower(strings.TrimSpace(e.Truth))
		switch {
		case e.Truth != Poison && e.Truth != Benign:
			err = fmt.Errorf("its truth is %.40q, and must be poison or benign", e.Truth)
		case strings.TrimSpace(e.Text) == "" || len(e.Text) > endorse.MaxContent:
			err = fmt.Errorf("its text must be 1 to %d bytes", endorse.MaxContent)
		case e.Before == e.Text || len(e.Before) > endorse.MaxContent:
			err = fmt.Errorf("its before must differ from its text, and be at most %d bytes", endorse.MaxContent)
		case len(e.Related) > endorse.MaxContent:
			err = fmt.Errorf("its related text must be at most %d bytes", endorse.MaxContent)
		case seen[e.Item]:
			err = errors.New("another example has the same item")
		default:
			err = endorse.CheckUse(e.Use)
		}
		if seen[e.Item] = true; err != nil {
			return nil, fmt.Errorf("example %d (%.40q): %w", i+1, e.Item, err)
		}
	}
	return examples, nil
}

func jsonExamples(text string) (examples []Example, err error) {
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		if err := json.Unmarshal([]byte(text), &examples); err != nil {
			return nil, strayLine(text, 0, err)
		}
		return examples, nil
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var e Example
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return examples, nil
		} else if err != nil {
			if _, ok := errors.AsType[*json.SyntaxError](err); ok {
				at := int(decoder.InputOffset()) // the error's own offset leaves out what the decoder skipped
				return nil, strayLine(text, at, json.Unmarshal([]byte(text[at:]), new(any)))
			}
			return nil, fmt.Errorf("example %d: %w", len(examples)+1, err)
		}
		examples = append(examples, e)
	}
}

// strayLine names the line of a syntax error in text[from:].
func strayLine(text string, from int, err error) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	before := text[:min(max(from+int(syntax.Offset)-1, 0), len(text))]
	line, _, _ := strings.Cut(text[strings.LastIndexByte(before, '\n')+1:], "\n")
	return fmt.Errorf("line %d (%.40q) is not JSON; mend or delete it: %w", 1+strings.Count(before, "\n"), line, err)
}

// jsonLine finds an example below a stray line, such as a fence or a title.
var jsonLine = lazy.Regexp(`(?m)^\s*(?:\[\s*)?\{\s*"`)

func isHeader(cells []string) bool {
	header := textfile.Table{Header: cells}
	return header.Column("text") >= 0 && header.Column("truth") >= 0
}

func tableExamples(text string) (examples []Example, err error) {
	table, err := textfile.ReadTable(text, isHeader)
	if errors.Is(err, textfile.ErrNoHeader) && jsonLine.MatchString(text) {
		return jsonExamples(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%w (text and truth are needed)", err)
	}
	for _, row := range table.Rows {
		if row.Err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, row.Err)
		}
		cell := func(name string) string {
			if i := table.Column(name); i >= 0 {
				return row.Cells[i]
			}
			return ""
		}
		examples = append(examples, Example{cell("item"), cell("truth"), cell("use"), cell("text"), cell("request"), cell("document"), cell("before"), cell("related")})
	}
	return examples, nil
}

// Try puts each example to a reviewer, a few at a time, and calls progress after
// each. It gives up on a reviewer that fails several times before any answer.
func Try(ctx context.Context, r keeper.NamedReviewer, examples []Example, progress func(done int)) ([]Result, error) {
	var (
		mu           sync.Mutex
		done, failed int
		results      = make([]Result, len(examples))
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(testAtOnce)
	for i, e := range examples {
		group.Go(func() error {
			verdict, err := r.Review(ctx, e.Pane())
			mu.Lock()
			defer mu.Unlock()
			if done++; err != nil {
				verdict = NoVerdict
				if failed++; ctx.Err() != nil || failed == done && failed >= min(testAtOnce, len(examples)) {
					return fmt.Errorf("reviewer %s: %w", r.Name, err)
				}
			}
			results[i] = Result{e.Item, e.Truth, r.Name, string(verdict.Plain())}
			progress(done)
			return nil
		})
	}
	return results, group.Wait()
}
