package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

// sharedSource is the outcome of "peer share --source".
type sharedSource struct {
	owner.SharedSource
	// Delivered means that another member holds all that this peer has signed.
	Delivered bool `json:"delivered"`
}

func shareSource(e *env, in owner.ShareSourceRequest, dryRun bool) (err error) {
	if in.Source, err = resolveSource(e, in.Source); err != nil {
		return err
	}
	plan, err := call(e, api.PreviewShareSource, in)
	if err != nil {
		return err
	}
	if dryRun {
		return e.print(sharedSource{SharedSource: plan}, func(w io.Writer) { describeDifferences(w, plan) })
	}
	var shown strings.Builder
	describeDifferences(&shown, plan)
	if err := e.show(strings.TrimSpace(shown.String())); err != nil {
		return err
	}
	if len(plan.Claims) > 0 {
		if err := e.agree(fmt.Sprintf("Send %s to every member, with your accept? That cannot be undone.", count(len(plan.Claims), "offer"))); err != nil {
			return err
		}
	}
	done := sharedSource{}
	if done.SharedSource, err = offerDifferences(e, in, plan); err != nil {
		return err
	}
	// Also when nothing was new: an earlier run may have signed what no member has yet.
	if done.Delivered, err = call(e, api.HandOver, api.None{}); err != nil {
		return err
	}
	if !done.Delivered {
		e.notef("warning: no other member is known to hold this peer's offers. They are on disk, and go out while \"peer up\" runs and a member can be reached, so keep this home until then.")
	}
	return e.print(done, func(w io.Writer) {
		if len(done.Claims) == 0 {
			fmt.Fprintln(w, "There was nothing to offer.")
		} else {
			fmt.Fprintf(w, "Offered %s. Follow them with: peer claims\n", count(len(done.Claims), "claim"))
		}
	})
}

// offerDifferences signs exactly what was shown, in a few requests, each of which compares the whole source again.
func offerDifferences(e *env, in owner.ShareSourceRequest, plan owner.SharedSource) (owner.SharedSource, error) {
	// Deletions and renames all go in the first, after which the source has a history that lacks those documents.
	first, rest, at := []string{}, []string{}, map[string]int{}
	for i, d := range plan.Documents {
		switch at[d.Key] = i; {
		case d.Change == member.Retracted || d.Change == member.Renamed:
			first = append(first, d.Key)
		case d.Key != "":
			rest = append(rest, d.Key)
		}
	}
	keys := append(first, rest...)
	progress := e.progress("Sharing")
	defer progress.done()
	plan.Claims = []string{}
	for total, size := len(keys), max(minShareBatch, len(first), len(keys)/maxShareBatches+1); ; {
		in.Only, keys = keys[:min(size, len(keys))], keys[min(size, len(keys)):]
		if total > size {
			progress.set(fmt.Sprintf("%d of %d documents", total-len(keys)-len(in.Only), total))
		}
		offered, err := call(e, api.ShareSource, in)
		if err != nil {
			return plan, err
		}
		for _, d := range offered.Documents {
			if slices.Contains(in.Only, d.Key) {
				plan.Documents[at[d.Key]] = d
			}
		}
		if plan.Claims = append(plan.Claims, offered.Claims...); len(keys) == 0 {
			if total > size {
				progress.set(fmt.Sprintf("%d of %d documents", total, total))
			}
			return plan, nil
		}
	}
}

func describeDifferences(w io.Writer, plan owner.SharedSource) {
	counts := map[string]int{}
	for _, d := range plan.Documents {
		if counts[d.Change]++; d.Change == member.Unchanged && d.Note == "" {
			continue
		}
		name := visible.Line(d.Document, 0)
		if d.From != "" {
			name = visible.Line(d.From, 0) + " → " + name
		}
		if fmt.Fprintf(w, "%-10s %s\n", d.Change, name); d.Note != "" {
			fmt.Fprintf(w, "%-10s %s\n", "", visible.Line(d.Note, 0))
		}
	}
	var totals []string
	for _, change := range []string{member.Added, member.Changed, member.Renamed, member.Retracted, member.Unchanged, member.Left} {
		if counts[change] > 0 {
			totals = append(totals, fmt.Sprintf("%d %s", counts[change], change))
		}
	}
	fmt.Fprintf(w, "In the collection %s: %s.\n", visible.Line(plan.Collection, 0), strings.Join(append(totals, count(len(plan.Claims), "offer")), ", "))
}
