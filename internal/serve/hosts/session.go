package hosts

import (
	"cmp"
	"context"
	"strings"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/toolname"
)

// A Step is an event by which a hook follows a session, so that its calls can be joined to it.
type Step struct {
	Session string
	// Unsure means that Session may be a subagent's, and the host does not say whose.
	Unsure bool
	// Call is an id for the call of one of our tools that comes next. Without one, a new prompt has come.
	Call string
	// Prompt is the one that the call serves, or the new one as far as its event can tell.
	Prompt Prompt
	// Task is the Call that was announced for this prompt, if an agent wrote it for a subagent.
	Task string
}

// vsCodeDelegates is the tool whose prompt VS Code then sends as if the user had typed it.
const vsCodeDelegates = "runSubagent"

// Step returns no Session for an event that is not a step.
func (e Event) Step(ctx context.Context) Step {
	step := Step{Session: e.session(), Unsure: e.sureSession() == ""}
	tool, _ := e.ourTool()
	calls := e.moment == beforeCall && tool != ""
	switch {
	case e.dialect == unknown:
		return Step{}
	case calls && e.dialect == ofClaude && e.Call != "":
		step.Call, step.Prompt = e.Call, claudePrompt(ctx, e)
	case calls && e.dialect == ofCodex && e.Call != "":
		step.Call, step.Prompt = e.Call, codexPrompt(ctx, e)
	case calls:
		step.Call = toolname.Fingerprint(tool, e.Input)
	case e.moment == beforeCall && e.dialect == ofVSCode && e.Tool == vsCodeDelegates:
		step.Call = toolname.Fingerprint(vsCodeDelegates, strings.Join(e.arguments("prompt"), ""))
	case e.moment != atPrompt || e.inSubagent() || strings.HasPrefix(e.Prompt, "<task-notification>"):
		return Step{}
	case e.dialect == ofVSCode:
		step.Prompt.Text, step.Task = e.words(), toolname.Fingerprint(vsCodeDelegates, strings.TrimSpace(e.Prompt))
	case e.dialect != ofClaude && e.dialect != ofCodex: // theirs are read in the transcript, before each call
		step.Prompt.Text = e.words()
	}
	return step
}

// session returns the host's id for the session, which its subagents share.
func (e Event) session() string { return cmp.Or(e.Parent, e.Session) }

// sureSession is empty where session may be only a subagent's. What that reads flows to a session
// that the event does not name, so it must count in all of them.
func (e Event) sureSession() string {
	if e.dialect == unknown || e.dialect == ofCursor || e.dialect == ofVSCode || e.Parent != "" {
		return ""
	}
	return e.Session
}

func (e Event) inSubagent() bool { return e.subagent() != "" }

// subagent returns an id for it. Codex's /review has no agent's id, but has a transcript of its own.
func (e Event) subagent() string {
	if e.Agent == "" && e.TurnID != "" && e.Transcript != "" && !strings.HasSuffix(e.Transcript, e.Session+".jsonl") {
		return e.TurnID
	}
	return cmp.Or(e.Agent, e.Subagent)
}

// A host wraps what it passes on from elsewhere in a tag such as <task-notification>.
var wrapped = lazy.Regexp(`^\s*<[a-z]+([-_][a-z]+)+[\s>]`)

// prompt returns the prompt without what the host added, and "" if the host wrote all of it.
func (e Event) prompt() string {
	prompt := cmp.Or(e.Prompt, e.Task)
	if e.dialect == ofGemini { // it puts other hooks' context first, and the files named with @ last
		if strings.HasPrefix(prompt, "<hook_context>") {
			_, prompt, _ = strings.Cut(prompt, "</hook_context>")
		}
		prompt, _, _ = strings.Cut(prompt, "--- Content from referenced files ---")
	}
	if !strings.HasPrefix(prompt, "<pasted_content") && wrapped.MatchString(prompt) {
		return ""
	}
	return strings.TrimSpace(prompt)
}

// words returns what the user typed of a prompt, as far as its event alone can tell.
func (e Event) words() string {
	if e.inSubagent() || e.Source != nil && e.Source != "user" || e.PromptID != "" && !attended() {
		return ""
	}
	return typed("", e.prompt()).Text
}
