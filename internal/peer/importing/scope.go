package importing

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/internal/text/visible"
)

const unknownOwner = "it is about someone, and the file does not say whom; give it a user_id, or if all such records are one person's, import again with --subject"

// place gives a document its name and scope, or says why it stays out.
func (r *run) place(read importer.Document) (d gate.Document, namespace string, _ *importer.Skipped) {
	d = gate.Document{
		File: r.names.file(read.File), Key: read.Key, Text: read.Text, Whole: read.Whole, Details: read.Details, Hidden: read.Hidden,
		Where: read.Where, Type: read.Type, Subject: cmp.Or(read.Subject, r.job.Subject), Time: read.Time, Expires: read.Expires,
	}
	if r.job.uploaded {
		d.File = read.File
	}
	if namespace = cmp.Or(r.job.Namespace, read.Namespace, keeper.DefaultNamespace); read.Personal {
		d.Subject = cmp.Or(r.job.Subject, read.Subject)
	}
	skipped := &importer.Skipped{Where: read.Where, File: read.File}
	switch err := errors.Join(keeper.CheckNamespace(namespace), keeper.CheckDocument(d)); {
	case d.Subject == "" && read.Personal:
		skipped.Why = unknownOwner
	case !d.Expires.IsZero() && !time.Now().Before(d.Expires):
		skipped.Why = "expired at " + d.Expires.Format(time.RFC3339)
	case err != nil:
		skipped.Why, skipped.Unread = err.Error(), true
	default:
		return d, namespace, nil
	}
	return d, namespace, skipped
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
