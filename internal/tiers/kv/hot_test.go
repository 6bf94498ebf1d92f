package kv

import (
	"errors"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// The writer's hot rows are a slow map's twin, through aborts, deletions and values too large to keep.
func TestTheWriterReadsWhatStands(t *testing.T) {
	db, random, aborted := create(t, vfs.NewMem()), rand.New(rand.NewPCG(1, 2)), errors.New("aborted")
	defer db.Close()
	committed := map[string]string{}
	for round := range 2000 {
		draft := maps.Clone(committed)
		err := db.Space(Local).Update(func(tx *Tx) error {
			for range 6 {
				key := strconv.Itoa(random.IntN(4))
				if got, _ := words.Get(tx, Key{key}); got != draft[key] {
					t.Fatalf("round %d: read %.20q, want %.20q", round, got, draft[key])
				}
				switch random.IntN(4) {
				case 0:
					words.Delete(tx, Key{key})
					delete(draft, key)
				case 1:
					draft[key] = strconv.Itoa(round) + strings.Repeat(".", random.IntN(2)*hotRowBytes)
					words.Put(tx, Key{key}, draft[key])
				}
			}
			if random.IntN(4) == 0 {
				return aborted
			}
			committed = draft
			return nil
		})
		if !errors.Is(err, aborted) {
			check(t, err)
		}
	}
}
