package hosts

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A prompt's event does not say who wrote it. In Claude Code a prompt that the model scheduled for
// itself looks exactly like a typed one. Only the session's transcript tells them apart, and the host
// writes that after the prompt's hook has ended. So it is read before each call instead, which also
// means that no call relies on an earlier hook having worked. What is not understood was not typed.

// A Prompt is the one that a session is working on.
type Prompt struct {
	// ID tells it from the session's others. It is empty unless the user typed it.
	ID string
	// Text is what they typed, and Pasted is what the host marked as coming from elsewhere.
	Text, Pasted string
}

// Shown is as much of Text as is reported for reviewers. A request is never cut, since half a value could name another.
func (p Prompt) Shown() string { return clip(p.Text, maxReport) }

// hostWritten is how the prompts begin that a host submits as if the user had typed them.
var hostWritten = []string{
	"Generate a file named AGENTS.md that serves", // Codex's /init
	"Implement the plan.",                         // Codex, once a plan is approved
	"Read the approved plan at ",                  // the same, in a new session
	"Implement the following plan:",               // Claude Code, likewise
}

func isHostWritten(text string) bool {
	return slices.ContainsFunc(hostWritten, func(start string) bool { return strings.HasPrefix(text, start) })
}

// typed parts the user's words from the rest of a prompt.
func typed(id, text string) Prompt {
	if isHostWritten(text) {
		return Prompt{}
	}
	var words, pasted []string
	for {
		before, rest, found := strings.Cut(text, "<pasted_content")
		if words = append(words, strings.TrimSpace(before)); !found {
			break
		}
		// The closing tag repeats an id. Pasted text could hold that tag too, so the last one counts.
		attributes, rest, _ := strings.Cut(rest, ">")
		closing := "</pasted_content" + attributes + ">"
		if end := strings.LastIndex(rest, closing); end >= 0 {
			pasted, text = append(pasted, rest[:end]), rest[end+len(closing):]
		} else {
			pasted, text = append(pasted, rest), ""
		}
	}
	// An editor puts its open files and selection first. This comes second, lest a paste end itself with the heading.
	const afterContext = "## My request for Codex:"
	text = strings.Join(words, "\n")
	if at := strings.LastIndex(text, afterContext); at >= 0 {
		pasted, text = append(pasted, text[:at]), text[at+len(afterContext):]
	}
	return Prompt{id, strings.TrimSpace(text), strings.TrimSpace(strings.Join(pasted, "\n"))}
}

// claudePrompt reads Claude Code's transcript, which a session shares with its subagents.
func claudePrompt(ctx context.Context, e Event) Prompt {
	if !attended() {
		return Prompt{}
	}
	var latest *Prompt
	for line := range linesBack(readTranscript(ctx, e.Transcript, e.PromptID), `"turnOrigin"`, `"queued_command"`) {
		var row struct {
			Type, UUID, PromptID, TurnOrigin, PromptSource string
			IsSidechain                                    bool
			Origin                                         struct{ Kind string }
			Message                                        struct{ Content content }
			TurnPosition                                   struct{ PromptIndex int }
			Attachment                                     struct { // a prompt that arrived during a turn
				Type, CommandMode string
				Origin            struct{ Kind string }
				Prompt            content
			}
		}
		if json.Unmarshal(line, &row) != nil {
			return Prompt{}
		}
		queued, begins := row.Attachment.Type == "queued_command", row.Type == "user" && row.TurnOrigin != ""
		switch {
		case latest != nil, row.IsSidechain, !queued && !begins:
		case row.TurnOrigin == "task_notification", row.Attachment.CommandMode == "task-notification":
			// Background work has ended. That is a result for the same task, like a tool's.
		case queued && row.Attachment.Origin.Kind == "human" && row.Attachment.CommandMode == "prompt":
			latest = new(typed(row.UUID, row.Attachment.Prompt.text()))
		case begins && row.TurnPosition.PromptIndex == 1 && piped(row.Message.Content.text()):
			return Prompt{}
		case begins && row.Origin.Kind == "human" && (row.PromptSource == "typed" || row.PromptSource == "queued"):
			latest = new(typed(row.UUID, row.Message.Content.text()))
		default:
			return Prompt{}
		}
		if begins && row.PromptID == e.PromptID {
			e.PromptID = "" // the transcript has reached this turn
		}
		if latest != nil && e.PromptID == "" {
			return *latest
		}
	}
	return Prompt{}
}

// attended is false in a hook of "claude -p", whose prompt a script or another agent may have written.
func attended() bool { return os.Getenv("CLAUDE_CODE_SESSION_ATTENDED") != "0" }

// piped reports whether a session's first prompt may have come from "... | claude", which
// the transcript calls typed. A typed one is trimmed, and Linux also shows the host's input.
func piped(text string) bool {
	input, err := os.Stat(filepath.Join("/proc", os.Getenv("CLAUDE_PID"), "fd", "0"))
	return strings.HasSuffix(text, "\n") || err == nil && input.Mode()&os.ModeCharDevice == 0
}

// codexPrompt reads Codex's transcript. A subagent has its own, which leads to its session's.
func codexPrompt(ctx context.Context, e Event) Prompt {
	prompt, turn := codexTurn(readTranscript(ctx, e.Transcript, e.TurnID))
	if turn.ID != e.TurnID {
		return Prompt{}
	}
	if !e.inSubagent() {
		return prompt
	}
	sessions := filepath.Join(e.Transcript, "..", "..", "..", "..") // above the year, month and day
	found, _ := filepath.Glob(filepath.Join(sessions, "*", "*", "*", "rollout-*-"+e.Session+".jsonl"))
	if len(found) != 1 {
		return Prompt{}
	}
	if prompt, root := codexTurn(readTranscript(ctx, found[0], "")); root.ID == turn.Root {
		return prompt
	}
	return Prompt{}
}

type turnStart struct {
	ID      string `json:"turn_id"`
	Root    string `json:"root_turn_id"`
	Trigger string `json:"turn_trigger"`
}

// codexTurn returns a transcript's last turn, with its last prompt.
func codexTurn(transcript []byte) (Prompt, turnStart) {
	var latest *Prompt
	for line := range linesBack(transcript, `"task_started"`, `"UserMessage"`) {
		var row struct {
			Payload struct {
				Type string
				Turn turnStart `json:"turn_attribution"`
				Item struct {
					Type, ID string
					Client   string `json:"client_id"` // a message from another agent has none
					Content  content
				}
			}
		}
		if json.Unmarshal(line, &row) != nil {
			break
		}
		switch item, turn := row.Payload.Item, row.Payload.Turn; {
		case row.Payload.Type == "task_started" && turn.Trigger == "user" && latest != nil:
			return *latest, turn
		case row.Payload.Type == "task_started":
			return Prompt{}, turn
		case item.Type != "UserMessage" || latest != nil:
		case item.Client == "":
			latest = &Prompt{}
		default:
			latest = new(typed(item.ID, item.Content.text()))
		}
	}
	return Prompt{}, turnStart{}
}

// content is a message: a string, or a list of parts.
type content struct{ json.RawMessage }

// text is empty if there are several texts, since the host may have added some.
func (c content) text() (text string) {
	if json.Unmarshal(c.RawMessage, &text) == nil {
		return text
	}
	var parts []struct{ Text string }
	_ = json.Unmarshal(c.RawMessage, &parts) // anything else has no text
	if parts = slices.DeleteFunc(parts, func(p struct{ Text string }) bool { return p.Text == "" }); len(parts) == 1 {
		return parts[0].Text
	}
	return ""
}

// readTranscript returns the whole lines at the end of a transcript. Hosts write
// theirs in the background, so it waits a little for one that mentions a turn.
func readTranscript(ctx context.Context, path, turn string) []byte {
	ctx, cancel := context.WithTimeout(ctx, transcriptLag)
	defer cancel()
	for {
		text := tail(path)
		if path == "" || bytes.Contains(text, []byte(turn)) {
			return text
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(transcriptLag / 20):
		}
	}
}

// openTranscript opens nothing but a plain file, since a pipe would hold the hook up.
func openTranscript(path string) (_ *os.File, size int64, ok bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, false
	}
	file, err := os.Open(path)
	return file, info.Size(), err == nil
}

func tail(path string) []byte {
	file, size, ok := openTranscript(path)
	if !ok {
		return nil
	}
	defer file.Close()
	skipped := max(0, size-maxTranscript)
	text := make([]byte, size-skipped)
	if _, err := io.ReadFull(io.NewSectionReader(file, skipped, maxTranscript), text); err != nil {
		return nil
	}
	if skipped > 0 {
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return text[:bytes.LastIndexByte(text, '\n')+1]
}

// linesBack yields the lines that hold any of some words, the last first.
func linesBack(text []byte, words ...string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(text) > 0 {
			start := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
			line := text[start:]
			if slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(line, []byte(word)) }) && !yield(line) {
				return
			}
			text = text[:start]
		}
	}
}
