package importing

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/witan/witan/internal/text/importer"
)

// A File is one that was sent to the peer, and is not on its disk.
type File struct {
	Name    string
	Content io.Reader
}

// Upload imports files under their own names, into the job's namespace whatever they say.
// It reads nothing from the disk, and finds no document gone.
func Upload(ctx context.Context, store Store, job Job, files []File) (Report, error) {
	job.Paths, job.uploaded = nil, true
	return Run(ctx, store, job, func(yield func(importer.Document, error) bool) {
		for _, f := range files {
			for d, err := range importer.Read(uploadedName(f.Name), f.Content, importer.Options{Encoding: job.Encoding}) {
				if !yield(d, err) {
					return
				}
			}
		}
	}, func(Report) {})
}

func uploadedName(name string) string {
	return Printable(strings.TrimPrefix(path.Clean("/"+strings.ReplaceAll(name, `\`, "/")), "/"))
}
