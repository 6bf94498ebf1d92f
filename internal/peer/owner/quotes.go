package owner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// findQuotes returns the blocks and claims that hold an erased text, and adds to plan
// those in its scope that go with it. It reads them all, which costs less than the scrub that follows.
func (o *Owner) findQuotes(erased []tiers.Block, plan *node.Erasure) (ids []string, err error) {
	erased = slices.DeleteFunc(slices.Clone(erased), func(b tiers.Block) bool { return b.Text == "" })
	if len(erased) == 0 {
		return nil, nil
	}
	scope, quoters := erased[0].Scope(), make([]func(string) bool, len(erased))
	for i, b := range erased {
		quoters[i] = quoter(b.Text)
	}
	for page := (local.Filter{}); ; {
		blocks, err := o.gate().List(page, scanPage)
		if err != nil {
			return nil, err
		}
		if len(blocks) == 0 {
			break
		}
		for _, b := range blocks {
			page.After = b.Seq
			quoting, goes := false, false
			for i, quotes := range quoters {
				if text := erased[i].Text; quotes(b.Text) || quotes(string(b.Derivation.Task)) {
					byAgent := b.IsNote() || b.Derivation.Op == tiers.ByArgument
					quoting, goes = true, goes || b.Text == text || byAgent && len(strings.TrimSpace(text)) >= minQuote
				}
			}
			// A subject's text is not another's, even where the words are the same.
			if quoting && (scope.Subject == "" || b.Scope().Covers(scope)) {
				ids = append(ids, b.ID)
			}
			if goes && scope.Covers(b.Scope()) {
				plan.Blocks = append(plan.Blocks, b.ID)
			}
		}
	}
	claims, err := o.node.Community.ClaimsWhoseText(func(text string) bool {
		return slices.ContainsFunc(quoters, func(quotes func(string) bool) bool { return quotes(text) })
	})
	return append(ids, claims...), err
}

// quoter returns a test for text, as it is or inside a JSON string.
func quoter(text string) func(string) bool {
	spellings := []string{cmp.Or(strings.TrimSpace(text), text)}
	for _, escapeHTML := range []bool{false, true} {
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(spellings[0]) // any string encodes
		spellings = append(spellings, string(quoted.Bytes()[1:quoted.Len()-len("\"\n")]))
	}
	spellings = slices.Compact(spellings)
	return func(in string) bool {
		return slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(in, spelling) })
	}
}

func (o *Owner) forgetFailuresQuoting(texts []string) error {
	// A call's failure is stored as its output too, followed by whatever the tool returned.
	return o.node.Registry.EraseFailures(func(why string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return text != "" && (quoter(text)(why) || strings.Contains(text, why)) })
	})
}
