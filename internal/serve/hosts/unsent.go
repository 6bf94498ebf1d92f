package hosts

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/internal/text/jsonline"
)

// Unsent is a folder for the reports that hooks could not deliver in time. A hook must not hold up
// its host, but a note must depend on all that was read before it, or it would outlive a revoked
// source. So whoever next speaks to the peer from the same place delivers those first.
type Unsent string

// UnsentIn returns the folder, under root, of the place that the words tell from all others.
func UnsentIn(root string, place ...string) Unsent { return Unsent(filepath.Join(root, digest(place))) }

func digest(value any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(jsonline.Of(value))))
}

// unsentText stands for what was read, which may hold secrets. The lineage needs only its sources.
const unsentText = "(The peer was told of this late, and not what it said.)"

// Keep stores what a report adds to the lineage, if anything.
func (u Unsent) Keep(r Report) error {
	if r.Text = ""; len(r.Sources) > 0 {
		r.Text = unsentText
	} else if r.Fork == (Fork{}) {
		return nil
	}
	if err := os.MkdirAll(string(u), 0o700); err != nil {
		return err
	}
	if kept, _ := os.ReadDir(string(u)); len(kept) >= maxUnsent {
		return errors.New("too many reports wait for the peer")
	}
	draft, err := os.CreateTemp(string(u), "draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(jsonline.Of(r))
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), filepath.Join(string(u), digest(r)+".json"))
}

// Deliver sends each kept report, and drops it once that has succeeded. Several processes may send the same one.
func (u Unsent) Deliver(send func(Report) error) error {
	kept, _ := os.ReadDir(string(u)) // it is seldom there
	reports := map[string]Report{}
	for _, entry := range kept {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		var r Report
		path := filepath.Join(string(u), entry.Name())
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &r)
		}
		if err == nil {
			reports[path] = r
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("a hook's report in %s cannot be read, so delete it to go on: %w", path, err)
		}
	}
	// Forks go last, since they take on what the rest say.
	forksLast := func(a, b string) int { return strings.Compare(reports[a].Fork.Session, reports[b].Fork.Session) }
	for _, path := range slices.SortedFunc(maps.Keys(reports), forksLast) {
		if err := send(reports[path]); err != nil {
			return err
		}
		_ = os.Remove(path) // another may have been first
	}
	return nil
}
