package hosts

import (
	"strings"

	"github.com/witan/witan/internal/text/jsonline"
)

// A Recall is a moment at which the host adds a hook's text to a model's context.
type Recall struct {
	Session string
	// Subagent is an id for the one whose context it is, if not the session's own.
	Subagent string
	Prompt   string
	// Compacted means that the context has been summarised, and has lost what it was given.
	Compacted bool
}

// Recall returns no Session if text for the model would not reach it.
func (e Event) Recall() Recall {
	// The other hosts send a subagent's task as a prompt, which says more than its start does.
	startsSubagent := e.moment == atSubagent && (e.dialect == ofClaude || e.dialect == ofCursor)
	// These two get the pins with the first prompt. On resuming, Copilot CLI drops what it was
	// given at the start, and Gemini CLI drops that with the prompt that followed it.
	starts := e.moment == atStart && e.dialect != ofCopilot && e.dialect != ofGemini
	if e.moment != atPrompt && !starts && !startsSubagent {
		return Recall{}
	}
	return Recall{
		Session: e.session(), Subagent: e.subagent(),
		Prompt: clip(e.prompt(), maxReport), Compacted: e.Compacted || e.Source == "compact",
	}
}

// TellsOwner reports whether to say what waits for review: when a session starts, and when one of
// its calls has to wait. Cursor shows a hook's words only if the hook stops something.
func (e Event) TellsOwner() bool {
	if e.dialect == ofCursor || e.Session == "" {
		return false
	}
	tool, _ := e.ourTool()
	return e.moment == atStart && e.Source != "compact" || tool != "" && strings.Contains(e.output(), `"reply":"pending"`)
}

// An Answer is what a hook says to its host.
type Answer struct {
	// Context is for the model, and Notice for the owner alone.
	Context, Notice string
	// Allow lets the call that follows run without the host's own question.
	Allow bool
}

// Render returns an answer in the host's own form, or "" if it says nothing.
func (e Event) Render(a Answer) string {
	var lines string
	top, nested := map[string]any{}, map[string]any{}
	if a.Context != "" {
		switch e.dialect {
		case ofCursor:
			top["additional_context"] = a.Context
		case ofCopilot:
			top["additionalContext"] = a.Context
		case ofVSCode: // some of its sessions run on Copilot CLI's engine
			top["additionalContext"], nested["additionalContext"] = a.Context, a.Context
		default:
			nested["additionalContext"] = a.Context
		}
	}
	if a.Notice != "" && e.dialect == ofCopilot {
		lines = jsonline.Of(map[string]string{"type": "progress", "message": a.Notice}) + "\n"
	} else if a.Notice != "" {
		top["systemMessage"] = a.Notice
	}
	if a.Allow {
		nested["permissionDecision"] = "allow"
	}
	if len(nested) > 0 {
		nested["hookEventName"], top["hookSpecificOutput"] = e.Name, nested
	}
	if len(top) > 0 {
		lines += jsonline.Of(top) + "\n"
	}
	return lines
}
