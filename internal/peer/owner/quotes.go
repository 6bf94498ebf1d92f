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
func (o *Owner) findQuotes(erased tiers.Block, plan *node.Erasure) (ids []string, err error) {
	text := erased.Text
	if text == "" {
		return nil, nil
	}
	quotes := quoter(text)
	for page := (local.Filter{}); ; {
		blocks, err := o.gate().List(page, scanPage)
		if err != nil {
			return nil, err
		}
		if len(blocks) == 0 {
			break
		}
		for _, b := range blocks {
			if page.After = b.Seq; !quotes(b.Text) && !quotes(string(b.Derivation.Task)) {
				continue
			}
			// A subject's text is not another's, even where the words are the same.
			if erased.Subject == "" || b.Scope().Covers(erased.Scope()) {
				ids = append(ids, b.ID)
			}
			byAgent := b.IsNote() || b.Derivation.Op == tiers.ByArgument
			if erased.Scope().Covers(b.Scope()) && (b.Text == text || byAgent && len(strings.TrimSpace(text)) >= minQuote) {
				plan.Blocks = append(plan.Blocks, b.ID)
			}
		}
	}
	claims, err := o.node.Community.ClaimsWhoseText(quotes)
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

func (o *Owner) forgetFailuresQuoting(text string) error {
	if text == "" {
		return nil
	}
	// A call's failure is stored as its output too, followed by whatever the tool returned.
	return o.node.Registry.EraseFailures(func(why string) bool { return quoter(text)(why) || strings.Contains(text, why) })
}
