// Package importing makes a source match its files. It reads them, gives each the
// name that it had before, and tells the gate what it found and where it looked.
// The peer command runs it over the API, and a running peer for the folders that it follows.
package importing

import (
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/tiers"
)

// A Store is the gate's side of an import. A [keeper.Owner] is one.
type Store interface {
	BeginImport(source string, scope tiers.Scope) (keeper.Begun, error)
	ImportDocuments(keeper.Batch) (gate.Imported, error)
	EndImport(keeper.Sweep) (keeper.Changes, error)
}

// A Job is what the owner asks to import.
type Job struct {
	Source string   `json:"source"`
	Paths  []string `json:"paths" minItems:"1" doc:"Files and folders, by their full paths on the peer's machine"`
	tiers.Scope
	Encoding string `json:"encoding,omitempty"`
	Append   bool   `json:"append,omitempty" doc:"Keep what the files no longer have"`

	// uploaded means that its files are named already, and are not on this disk.
	uploaded bool
}

// Read returns the documents in a job's paths, of which "-" is stdin.
func (j Job) Read(stdin io.Reader) iter.Seq2[importer.Document, error] {
	return importer.Paths(j.Paths, stdin, importer.Options{Encoding: j.Encoding})
}

// A Report is what an import has done so far.
type Report struct {
	Source  string              `json:"source"`
	Blocks  []string            `json:"blocks"`
	Added   int                 `json:"added"`
	Revoked int                 `json:"revoked"`
	Skipped []*importer.Skipped `json:"skipped"`
	// Documents counts those that were read, and Waiting what now waits for review among them and in their place.
	Documents int            `json:"documents"`
	Waiting   keeper.Changes `json:"waiting"`

	// Namespaces and Subjects are where the documents went. Subjects holds only those that a file chose.
	Namespaces, Subjects map[string]bool `json:"-"`
	// Beside is the folder's root if it is new to a source that has another.
	Beside keeper.Root `json:"-"`
}

// A run is one import under way.
type run struct {
	Report
	job   Job
	store Store
	pass  keeper.ImportRun
	names names
	seen  map[string]bool
}

// Run imports documents, in many writes. If it fails, what it stored stays, and nothing is found gone.
// It calls progress after each write.
func Run(ctx context.Context, store Store, job Job, documents iter.Seq2[importer.Document, error], progress func(Report)) (Report, error) {
	r := &run{job: job, store: store, seen: map[string]bool{}}
	r.Report = Report{Source: job.Source, Namespaces: map[string]bool{}, Subjects: map[string]bool{}}
	begun, err := store.BeginImport(job.Source, job.Scope)
	if err != nil {
		return r.Report, err
	}
	r.pass = begun.Run
	r.names, r.Beside = namesFor(job.Paths, begun)
	if job.Namespace != "" {
		documents = oneNamespace(documents)
	}
	next, stop := iter.Pull2(documents)
	for {
		batches, err := wait.Interruptible(ctx, func() (batches, error) { return r.gather(next) })
		if ctx.Err() != nil {
			return Report{Source: job.Source}, ctx.Err() // next may still be reading, so it cannot be stopped
		}
		if err == nil {
			err = r.send(batches)
		}
		if err != nil || len(batches) == 0 {
			if stop(); err == nil {
				r.Waiting, err = store.EndImport(r.sweep())
			}
			return r.Report, err
		}
		progress(r.Report)
	}
}

// batches holds documents by their namespace, and by whether they are appended.
type batches map[destination][]gate.Document

type destination struct {
	namespace string
	append    bool
}

func (r *run) gather(next func() (importer.Document, error, bool)) (batches, error) {
	gathered := batches{}
	for count, size := 0, 0; count < batchDocuments && size < batchBytes; {
		read, err, more := next()
		if !more {
			break
		}
		if skipped, ok := errors.AsType[*importer.Skipped](err); ok {
			r.Skipped = append(r.Skipped, skipped)
			continue
		} else if err != nil {
			return nil, err
		}
		d, namespace, skipped := r.place(read)
		if skipped != nil {
			r.Skipped = append(r.Skipped, skipped)
			continue
		}
		if r.Namespaces[namespace] = true; d.Subject != r.job.Subject {
			r.Subjects[d.Subject] = true
		}
		to := destination{namespace, r.job.Append || d.File == keeper.StandardInput}
		gathered[to] = append(gathered[to], d)
		count, size = count+1, size+len(d.Text)+len(d.Hidden)+len(d.Where)
	}
	return gathered, nil
}

func (r *run) send(gathered batches) error {
	for _, to := range slices.SortedFunc(maps.Keys(gathered), func(a, b destination) int { return strings.Compare(a.namespace, b.namespace) }) {
		imported, err := r.store.ImportDocuments(keeper.Batch{Run: r.pass, Namespace: to.namespace, Documents: gathered[to], Append: to.append})
		if err != nil {
			return err
		}
		r.Documents, r.Added, r.Revoked = r.Documents+len(gathered[to]), r.Added+imported.Added, r.Revoked+imported.Revoked
		for _, id := range imported.Blocks {
			if !r.seen[id] {
				r.seen[id], r.Blocks = true, append(r.Blocks, id)
			}
		}
	}
	return nil
}

// sweep says where a document that was not read must be gone. That is nowhere that was
// missing, empty or unreadable: a disk that is not mounted looks just like a deleted handbook.
func (r *run) sweep() keeper.Sweep {
	s, failed := keeper.Sweep{Run: r.pass, Roots: r.names.roots}, map[string]bool{}
	if r.job.Append {
		return s
	}
	for _, skipped := range r.Skipped {
		failed[skipped.File] = failed[skipped.File] || skipped.Whole
		// An empty file may be half written. A hidden one or a link may have been imported by its name.
		if passedOver := skipped.Where == skipped.File; skipped.File != "" && (skipped.Unread || passedOver) {
			s.Unread = append(s.Unread, r.names.place(skipped.File))
		}
	}
	for _, path := range r.job.Paths {
		if path != "-" && !failed[path] && r.names.file(path) != keeper.StandardInput {
			s.Places = append(s.Places, r.names.place(path))
		}
	}
	slices.Sort(s.Unread)
	if s.Unread = append(slices.Compact(s.Unread), r.names.others(r.job.Paths)...); len(s.Unread)+len(s.Places) > maxPlaces {
		s.Places, s.Unread = nil, nil
		r.Skipped = append(r.Skipped, &importer.Skipped{Where: r.Source, Why: "too many files were named or skipped to tell which documents are gone"})
	}
	return s
}
