package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/internal/text/visible"
)

// A placedPiece is a piece with the namespace that it is bound for.
type placedPiece struct {
	gate.Piece
	namespace string
}

var errUnknownOwner = errors.New("it is about someone, and the file does not say whom; give it a user_id, or if all such records are one person's, import again with --subject")

// place gives a piece its scope, or says why it stays out.
func (r *importRun) place(p importer.Document) (placedPiece, error) {
	subject := cmp.Or(p.Subject, r.subject)
	if p.Personal {
		subject = cmp.Or(r.subject, p.Subject)
	}
	placed := placedPiece{
		gate.Piece{Text: p.Text, Where: p.Where, Type: p.Type, Subject: subject, Expires: p.Expires},
		cmp.Or(r.namespace, p.Namespace, keeper.DefaultNamespace),
	}
	switch {
	case p.Personal && subject == "":
		return placed, errUnknownOwner
	case !p.Expires.IsZero() && !time.Now().Before(p.Expires): // it would also take the place of a live copy
		return placed, fmt.Errorf("expired at %s", p.Expires.Format(time.RFC3339))
	}
	return placed, errors.Join(registry.CheckNamespace(placed.namespace), keeper.CheckPiece(placed.Piece))
}

// oneNamespace ends the stream with an error if exports in it hold a second
// namespace. It holds pieces back, up to heldBytes, so that nothing is stored by then.
func oneNamespace(pieces iter.Seq2[importer.Document, error]) iter.Seq2[importer.Document, error] {
	return func(yield func(importer.Document, error) bool) {
		var held []importer.Document
		release := func() bool {
			defer func() { held = nil }()
			return !slices.ContainsFunc(held, func(p importer.Document) bool { return !yield(p, nil) })
		}
		first, size := "", 0
		for p, err := range pieces {
			if first = cmp.Or(first, p.Namespace); p.Namespace == "" {
				if !yield(p, err) {
					return
				}
				continue
			}
			if p.Namespace != first {
				yield(importer.Document{}, mergeError(first, p.Namespace, size > heldBytes))
				return
			}
			if held, size = append(held, p), size+len(p.Text)+len(p.Where); size > heldBytes && !release() {
				return
			}
		}
		release()
	}
}

func mergeError(first, second string, partlyStored bool) error {
	next := "import it without --namespace to keep them apart, or export each with: peer export --namespace NAME"
	if partlyStored {
		next = "part of " + visible.Line(first, 0) + " is in quarantine there already, so leave this source unconfirmed; under another --source, " + next
	}
	return hint.With(fmt.Errorf("--namespace would merge the namespaces %s and %s", visible.Line(first, 0), visible.Line(second, 0)), next)
}

// describeScopes says where the file, and not the owner, chose to put things.
func (r *importRun) describeScopes(w io.Writer) {
	if r.namespace == "" && (len(r.namespaces) > 1 || !r.namespaces[keeper.DefaultNamespace]) {
		fmt.Fprintf(w, "Namespaces: %s\n", someOf(r.namespaces))
	}
	if len(r.subjects) > 0 {
		fmt.Fprintf(w, "Some will be found only in conversations about their subject: %s\n", someOf(r.subjects))
	}
}

// scopeFlags narrows a command to where this import went, since its source may hold other scopes' text too.
func (r *importRun) scopeFlags() (flags string) {
	if r.namespace != "" {
		flags += " --namespace " + shellWord(r.namespace)
	}
	if r.subject != "" && len(r.subjects) == 0 {
		flags += " --subject " + shellWord(r.subject)
	}
	return flags
}

func someOf(set map[string]bool) string {
	const shown = 10
	names := slices.Sorted(maps.Keys(set))
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(set)-shown))
	}
	return visible.Line(strings.Join(names, ", "), 0)
}
