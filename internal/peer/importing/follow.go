package importing

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// A Follower imports again whatever has changed in the folders that the owner follows. It
// looks at sizes and times, which works on every file system, and costs no more than a listing.
type Follower struct {
	Store Store
	Jobs  func() ([]Job, error)

	mu       sync.Mutex
	followed map[string]*followed
}

type followed struct {
	// last is how the files looked the last time, and imported how when they were last read.
	last, imported [sha256.Size]byte
	trouble        string
}

// Run follows until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	for {
		began := time.Now()
		f.Look(ctx)
		select {
		case <-ctx.Done():
			return
		case <-time.After(max(followEvery, min(idleFactor*time.Since(began), longestIdle))):
		}
	}
}

// Look imports each job whose files have changed, and have then stayed as they are
// since the last look: a checkout that is half done would pass for a deletion.
func (f *Follower) Look(ctx context.Context) {
	jobs, _ := f.Jobs() // a failed store is reported elsewhere
	f.mu.Lock()
	before, now := f.followed, map[string]*followed{}
	f.mu.Unlock()
	for _, job := range jobs {
		key, state := fmt.Sprintf("%+v", job), new(followed)
		if known := before[key]; known != nil {
			*state = *known
		}
		look := lookAt(job.Paths)
		if look == state.last && look != state.imported {
			report, err := Run(ctx, f.Store, job, job.Read(nil), func(Report) {})
			if state.trouble = troubleOf(report, err); err == nil {
				state.imported = look
			}
		}
		state.last, now[key] = look, state
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.followed = now
}

func lookAt(paths []string) [sha256.Size]byte {
	hash := sha256.New()
	for path, entry := range filesIn(paths) {
		if info, err := entry.Info(); err == nil {
			fmt.Fprintln(hash, path, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

// troubleOf names no file, since a status holds no untrusted text.
func troubleOf(report Report, err error) string {
	unread := 0
	for _, skipped := range report.Skipped {
		if skipped.Whole {
			return fmt.Sprintf("the followed source %q is missing, empty or unreadable, so it stays as it was", report.Source)
		} else if skipped.Unread {
			unread++
		}
	}
	switch {
	case err != nil:
		return fmt.Sprintf("the followed source %q could not be imported; see why by importing it by hand", report.Source)
	case unread > 0:
		return fmt.Sprintf("the followed source %q has files or records that could not be read (%d); see which by importing it by hand", report.Source, unread)
	}
	return ""
}

// Troubles says what went wrong at each job's latest import.
func (f *Follower) Troubles() (troubles []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(f.followed)) {
		if trouble := f.followed[key].trouble; trouble != "" {
			troubles = append(troubles, trouble)
		}
	}
	return troubles
}
