package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/child"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/textfile"
)

// sittingSize is the most notes that one answer covers, so that they can all be read first.
const sittingSize = 20

// sit shows the notes of one conversation together, beside what it had read, and takes one answer for all.
// It returns their ids, and whether the owner would rather take them one by one. It returns io.EOF if the owner quits.
func sit(e *env, conversation string, seen map[string]bool) (ids []string, oneByOne bool, _ error) {
	listed, err := call(e, api.Queue, api.QueueQuery{Conversation: conversation, Limit: len(seen) + sittingSize})
	if err != nil {
		return nil, false, err
	}
	var notes []gate.Pane
	for _, pane := range listed {
		if seen[pane.ID] || len(pane.HeldBy) > 0 || len(notes) == sittingSize { // a held note needs a look of its own
			continue
		}
		if pane, err = call(e, api.Review, api.PaneID{ID: pane.ID}); err != nil {
			return nil, false, err
		}
		notes, ids = append(notes, pane), append(ids, pane.ID)
	}
	if len(notes) < 2 {
		return ids, true, nil
	}
	if err := e.show(rule(e) + gate.RenderNotes(notes, e.columns())); err != nil {
		return nil, false, err
	}
	forewarn(e, notes, api.Answer{Verdict: gate.Accept})
	for {
		typed, err := e.ask(fmt.Sprintf("[a]ccept all %d, take them [o]ne by one (to edit, share or reject), [l]ater or [q]uit?", len(notes)))
		switch {
		case err != nil:
			return nil, false, err
		case typed == "q" || typed == "quit":
			return nil, false, io.EOF
		case typed == "a" || typed == "accept":
			if err = judgeAll(e, notes, api.Answer{Verdict: gate.Accept, Batch: true}); isRefusal(err) {
				e.notef("%v", err)
				err = nil
			}
			return ids, false, err
		case typed == "o" || typed == "one", typed == "l" || typed == "later":
			return ids, typed[0] == 'o', nil
		}
	}
}

func rule(e *env) string { return strings.Repeat("─", min(e.columns(), 100)) + "\n" }

// reword has the owner change a text: in their editor, or with none by typing it again. It returns "" if they gave up.
func reword(e *env, text string) (string, error) {
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))
	if editor == "" {
		return e.askAsTyped("Type the text to keep, or nothing to go back (set EDITOR to use an editor):")
	}
	dir, err := os.MkdirTemp("", "witan-note-")
	if err = cmp.Or(err, e.release()); err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	// As text, since an editor can obey a line in a file of a kind that it knows.
	path := filepath.Join(dir, "note.txt")
	if err := os.WriteFile(path, []byte(text+"\n"), 0o600); err != nil {
		return "", err
	}
	words := child.Shell(editor + " " + shellWord(path))
	cmd := exec.CommandContext(e.ctx, words[0], words[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = e.stdin, e.stdout, e.stderr
	if err := cmd.Run(); err != nil {
		e.notef("the editor failed, so nothing was changed: %v", err)
		return "", nil
	}
	data, err := e.readFile(path, endorse.MaxContent)
	if err != nil {
		return "", err
	}
	edited, err := textfile.Decode(data)
	return strings.TrimSpace(edited), err
}

// byConversation brings each conversation's notes together, at the place of its first.
func byConversation(panes []gate.Pane) []gate.Pane {
	group := func(p gate.Pane) string { return cmp.Or(p.Conversation, p.ID) }
	first := map[string]int{}
	for i, p := range slices.Backward(panes) {
		first[group(p)] = i
	}
	return slices.SortedStableFunc(slices.Values(panes), func(a, b gate.Pane) int { return first[group(a)] - first[group(b)] })
}
