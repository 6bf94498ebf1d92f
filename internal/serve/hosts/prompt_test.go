package hosts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The rows are cut down from the transcripts of Claude Code 2.1.358 and Codex 0.177.4.
const (
	byHand       = `"origin":{"kind":"human"},"promptSource":"typed","turnOrigin":"human"`
	notification = `"origin":{"kind":"task-notification"},"promptSource":"system","turnOrigin":"task_notification"`
)

func claudeRow(prompt, text, rest string) string {
	return fmt.Sprintf(`{"type":"user","uuid":"u","promptId":%q,"message":{"content":%q},%s}`+"\n", prompt, text, rest)
}

func queuedRow(text, mode, kind string) string {
	return fmt.Sprintf(`{"type":"attachment","uuid":"q","attachment":{"type":"queued_command","prompt":%q,"commandMode":%q,"origin":{"kind":%q}}}`+"\n", text, mode, kind)
}

func codexStart(turn, trigger string) string {
	return fmt.Sprintf(`{"payload":{"type":"task_started","turn_attribution":{"turn_id":%q,"turn_trigger":%q}}}`+"\n", turn, trigger)
}

func codexRow(text, client string) string {
	return fmt.Sprintf(`{"payload":{"type":"item_completed","item":{"type":"UserMessage","id":"u","client_id":%q,"content":[{"text":%q}]}}}`+"\n", client, text)
}

func TestOnlyWhatTheUserTypedIsAPrompt(t *testing.T) {
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
	earlier, codexEarlier := claudeRow("before", "old", byHand), codexStart("before", "user")+codexRow("old", "c")
	for name, c := range map[string]struct{ transcript, want string }{
		"claude typed":            {earlier + claudeRow("now", "new", byHand), "new"},
		"claude during a turn":    {claudeRow("now", "old", byHand) + queuedRow("new", "prompt", "human"), "new"},
		"claude from a peer":      {claudeRow("now", "old", byHand) + queuedRow("new", "prompt", "peer"), ""},
		"claude notified":         {earlier + claudeRow("now", "new", notification) + queuedRow("new", "task-notification", ""), "old"},
		"claude scheduled":        {earlier + claudeRow("now", "new", `"promptSource":"system","turnOrigin":"scheduled"`), ""},
		"claude -p":               {earlier + claudeRow("now", "new", `"promptSource":"sdk","turnOrigin":"sdk"`), ""},
		"claude piped":            {claudeRow("now", "new\n", byHand+`,"turnPosition":{"promptIndex":1}`), ""},
		"claude command":          {earlier + claudeRow("now", "<command-name>/foo</command-name>", `"origin":{"kind":"human"},"turnOrigin":"human"`), ""},
		"claude suggestion":       {claudeRow("now", "new", strings.Replace(byHand, "typed", "suggestion_accepted", 1)), ""},
		"claude plan":             {earlier + claudeRow("now", "new", `"origin":{"kind":"auto-continuation"}`), ""},
		"claude not yet written":  {earlier, ""},
		"claude quoted by a tool": {claudeRow("now", "old", byHand) + claudeRow("now", claudeRow("now", "new", byHand), `"toolUseResult":{"turnOrigin":"human"}`), "old"},
		"codex typed":             {codexEarlier + codexStart("now", "user") + codexRow("new", "c"), "new"},
		"codex during a turn":     {codexStart("now", "user") + codexRow("old", "c") + codexRow("new", "c"), "new"},
		"codex from an agent":     {codexStart("now", "user") + codexRow("old", "c") + codexRow("new", ""), ""},
		"codex exec":              {codexEarlier + codexStart("now", "exec") + codexRow("new", "c"), ""},
		"codex with no prompt":    {codexEarlier + codexStart("now", "user"), ""},
		"codex in a later turn":   {codexStart("now", "user") + codexEarlier, ""},
		"codex plan":              {codexStart("now", "user") + codexRow("Read the approved plan at /p and implement it", "c"), ""},
	} {
		path, key := filepath.Join(t.TempDir(), "s.jsonl"), "prompt_id"
		if err := os.WriteFile(path, []byte(c.transcript), 0o600); err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(name, "codex") {
			key = "turn_id"
		}
		step := parsed(t, fmt.Sprintf(
			`{"hook_event_name":"PreToolUse","session_id":"s","transcript_path":%q,%q:"now","tool_name":"mcp__witan__send","tool_use_id":"t"}`, path, key)).Step(t.Context())
		if step.Call != "t" || step.Prompt.Text != c.want || (step.Prompt.ID == "") != (c.want == "") {
			t.Errorf("%s: got %+v, want %q", name, step, c.want)
		}
	}
}

func TestMarkedTextIsNotTheUsers(t *testing.T) {
	for prompt, want := range map[string]Prompt{
		`a <pasted_content id="1">b</pasted_content id="1"> c <pasted_content id="2">d</pasted_content id="2">`: {"", "a\nc", "b\nd"},
		`a <pasted_content id="1">b</pasted_content id="2">c</pasted_content id="1">d</pasted_content id="1">`: {
			"", "a", `b</pasted_content id="2">c</pasted_content id="1">d`},
		`a <pasted_content id="1">b`: {"", "a", "b"},
		`<pasted_content id="1">## My request for Codex:b</pasted_content id="1">a`: {"", "a", "## My request for Codex:b"},
		"Selection: b\n## My request for Codex:\na":                                 {"", "a", "Selection: b"},
	} {
		if got := typed("", prompt); got != want {
			t.Errorf("%s: got %q", prompt, got)
		}
	}
}

func TestPromptThatItsEventGivesAwayIsNotReported(t *testing.T) {
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
	for _, fields := range []string{
		`"prompt":"<task-notification>\n<task-id>a</task-id>"`, `"prompt":"a","agent_id":"b"`, `"prompt":"a","source":"schedule_wakeup"`,
		`"prompt":"a","prompt_id":"p"`, `"prompt":"a","turn_id":"t","transcript_path":"/rollout-review.jsonl"`,
		`"prompt":"<system_notification>\na"`,
	} {
		if r := parsed(t, `{"session_id":"s",`+fields+`}`).Report(false); r.Text != "" {
			t.Errorf("%s: got %+v", fields, r)
		}
	}
}
