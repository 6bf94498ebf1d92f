package importing

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/tiers"
)

// A File is one that was sent to the peer, and is not on its disk.
type File struct {
	Name    string
	Content io.ReadSeeker
}

// Upload imports files under their own names, into the job's namespace whatever they say.
// It reads nothing from the disk, and finds no document gone.
func Upload(ctx context.Context, store Store, job Job, files []File) (Report, error) {
	job.Paths, job.uploaded = nil, true
	return Run(ctx, store, job, func(yield func(importer.Document, error) bool) {
		for _, f := range files {
			if _, err := f.Content.Seek(0, io.SeekStart); err != nil {
				yield(importer.Document{}, err)
				return
			}
			for d, err := range importer.Read(uploadedName(f.Name), f.Content, importer.Options{Encoding: job.Encoding}) {
				if !yield(d, err) {
					return
				}
			}
		}
	}, func(Report) {})
}

// Namesakes returns the documents that [Upload] would make versions of, and stores nothing.
func Namesakes(ctx context.Context, g *keeper.Gate, job Job, files []File) ([]keeper.Namesake, error) {
	r := &rehearsal{gate: g}
	_, err := Upload(ctx, r, job, files)
	return r.found, err
}

// A rehearsal is a [Store] that only looks.
type rehearsal struct {
	gate  *keeper.Gate
	found []keeper.Namesake
}

func (*rehearsal) BeginImport(source string, scope tiers.Scope) (keeper.Begun, error) {
	return keeper.Begun{Run: keeper.ImportRun{Source: source, Scope: scope}}, nil
}

func (r *rehearsal) ImportDocuments(batch keeper.Batch) (gate.Imported, error) {
	found, err := r.gate.Namesakes(batch)
	r.found = append(r.found, found...)
	return gate.Imported{}, err
}

func (*rehearsal) EndImport(keeper.Sweep) (keeper.Changes, error) { return keeper.Changes{}, nil }

func uploadedName(name string) string {
	return Printable(strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/"))
}
