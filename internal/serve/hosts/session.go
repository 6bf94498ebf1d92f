package hosts

import (
	"context"
	"regexp"
	"strings"
)

// A Step is an event by which a hook follows a session whose calls can be joined to it.
type Step struct {
	Session string
	// Call is the host's id for the call of one of our tools that comes next. Without one, a new prompt has come.
	Call string
	// Prompt is the one that the call serves.
	Prompt Prompt
}

// ParseStep reads an event that is a step, and returns no Session for any other.
func ParseStep(ctx context.Context, input []byte) Step {
	e, err := parse(input)
	switch {
	case err != nil || e.session() == "":
	case e.Name == "PreToolUse" && e.Call != "" && isOurs(e.Tool) && e.TurnID != "":
		return Step{e.Session, e.Call, codexPrompt(ctx, e)}
	case e.Name == "PreToolUse" && e.Call != "" && isOurs(e.Tool):
		return Step{e.Session, e.Call, claudePrompt(ctx, e)}
	case e.Name == "UserPromptSubmit" && !e.inSubagent() && !strings.HasPrefix(e.Prompt, "<task-notification>"):
		return Step{Session: e.Session}
	}
	return Step{}
}

// session returns the host's id for the session, if its calls can be joined to it.
// Only Claude Code gives a prompt an id, and only Codex a turn.
func (e event) session() string {
	if e.PromptID == "" && e.TurnID == "" {
		return ""
	}
	return e.Session
}

// inSubagent also holds for Codex's /review, which has no agent's id but has a transcript of its own.
func (e event) inSubagent() bool {
	return e.Agent != "" || e.TurnID != "" && e.Transcript != "" && !strings.HasSuffix(e.Transcript, e.Session+".jsonl")
}

// A host wraps what it passes on from elsewhere in a tag such as <task-notification>.
var wrapped = regexp.MustCompile(`^\s*<[a-z]+(-[a-z]+)+[\s>]`)

// words returns what the user typed of a prompt, as far as its event alone can tell.
func (e event) words() string {
	if e.inSubagent() || wrapped.MatchString(e.Prompt) || e.Source != nil && e.Source != "user" || e.PromptID != "" && !attended() {
		return ""
	}
	return typed("", e.Prompt).Text
}
