package keeper

import (
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// What an agent cites is kept as it gave it, one to a line, in a block that never leaves quarantine.
// Ids and handles are followed only as a pane is made, so what has since been taken back is not shown.

func checkCites(cites []string) error {
	if len(cites) > maxCites || slices.ContainsFunc(cites, func(c string) bool { return len(c) > maxQuery }) {
		return fmt.Errorf("cite at most %d things, each in at most %d bytes", maxCites, maxQuery)
	}
	return nil
}

// keepCites stores what a request's text rests on, if it waits for a reviewer.
func (t *txn) keepCites(r *request, cites []string) {
	var lines []string
	for _, c := range cites {
		if c = strings.Join(strings.Fields(c), " "); c != "" {
			lines = append(lines, c)
		}
	}
	if len(lines) > 0 && r.ID != "" {
		r.Cites = t.quarantine(r.For, r.For.block(tiers.Untrusted, tiers.ByArgument, "citation", strings.Join(lines, "\n"), r.For.source())).ID
		requestsOn.Add(t.rows, kv.Key{r.Cites, r.ID})
		t.save(r)
	}
}

// cited returns what a request cites. With signed, it is limited as related texts are.
func (t *txn) cited(r *request, text string, signed bool) (cites []gate.Released) {
	said, _ := t.Block(r.Cites)
	reach := r.For.reach()
	if signed {
		reach = t.inPublic(r.For).reach()
	}
	for line := range strings.Lines(said.Text) {
		line = strings.TrimSpace(line)
		blocks, notAHandle := t.behind(r.For, line)
		if b, ok := t.readable(r.For, line); ok {
			blocks = []tiers.Block{b}
		} else if notAHandle != nil {
			words := said
			words.Text = line
			blocks = []tiers.Block{words}
		}
		for _, b := range blocks {
			if b.Label == tiers.Community || reach.Reaches(b) {
				gist := search.Gist(clip(b.Text, maxText), search.WordingOf(text), maxRelatedText)
				cites = append(cites, gate.Released{ID: b.ID, Label: b.Label, Text: gist, Source: strings.Join(b.Sources, ", ")})
			}
		}
	}
	return cites[:min(len(cites), maxCites)]
}
