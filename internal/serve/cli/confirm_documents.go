package cli

import (
	"fmt"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

// selectVersions names each document that confirming a source accepts, since agents will be told those names.
func (c *confirmation) selectVersions(e *env, source string, waiting []keeper.Waiting) {
	const listed = 200
	for _, v := range waiting {
		if v.Rejected {
			c.advise("Left out %s, since this version was rejected or may have text that was refused before. To read it: peer review show %s. To accept it: peer review accept %[2]s", v.Name, shortBlockID(v.ID))
			continue
		}
		if c.versions = append(c.versions, v); !e.yes && len(c.versions) <= listed {
			e.notef("%-8s %s", v.Change, visible.Line(strings.TrimPrefix(v.WasNamed+" → "+v.Name, " → "), 0))
		}
		for _, warning := range v.Warnings {
			e.notef("WARNING %s: %s", visible.Line(v.Name, 0), warning)
		}
	}
	if !e.yes && len(c.versions) > listed {
		e.notef("and %d more", len(c.versions)-listed)
	}
	if !e.yes && len(c.versions) > 0 {
		e.notef("To read each first, or its difference: peer review --source %s", shellWord(source))
	}
}

// acceptVersions writes about as many passages at once as a confirm of blocks does, and never part of a document.
func (c *confirmation) acceptVersions(e *env, progress *progress) error {
	for done := 0; done < len(c.versions); {
		var ids []string
		for size := 0; size < confirmedAtOnce && done+len(ids) < len(c.versions); {
			v := c.versions[done+len(ids)]
			ids, size = append(ids, v.ID), size+max(v.Passages, 1)
		}
		outcomes, err := call(e, api.ConfirmDocuments, api.DocumentsRequest{IDs: ids, Use: c.use})
		if err != nil {
			if done > 0 {
				e.notef("%s were confirmed before this", count(done, "document"))
			}
			return err
		}
		for i, outcome := range outcomes {
			c.Blocks, c.Skipped = append(c.Blocks, outcome.Blocks...), c.Skipped+len(outcome.Refused)
			if outcome.State == gate.Waiting {
				c.Waiting = append(c.Waiting, outcome.Request)
			} else if !outcome.Skipped {
				c.Documents.Count(c.versions[done+i].Change)
			}
		}
		if done += len(ids); done < len(c.versions) {
			progress.set(fmt.Sprintf("%d of %d documents", done, len(c.versions)))
		}
	}
	return nil
}
