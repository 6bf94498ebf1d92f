package hosts

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/witan/witan/internal/text/jsonline"
)

// settings decodes a file, less the empty objects, arrays and tables that undo may take with it.
func settings(t *testing.T, text string, isTOML bool) any {
	var value any
	if isTOML {
		check(t, toml.Unmarshal([]byte(text), &value))
	} else if len(bytes.TrimSpace([]byte(text))) > 0 {
		standard, err := hujson.Standardize([]byte(text))
		check(t, err)
		decoder := json.NewDecoder(bytes.NewReader(standard))
		decoder.UseNumber()
		check(t, decoder.Decode(&value))
	}
	return pruned(value)
}

func pruned(value any) any {
	switch v := value.(type) {
	case []any:
		if len(v) == 0 {
			return nil
		}
	case map[string]any:
		for key := range v {
			if v[key] = pruned(v[key]); v[key] == nil {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	}
	return value
}

// FuzzEditsKeepTheRest checks that whatever file an edit accepts, it settles at
// once and can be taken out again with every other setting intact.
func FuzzEditsKeepTheRest(f *testing.F) {
	for _, seed := range []string{
		lived, livedTOML, "", "{}", "{/* a */}", "{// a\n}", `{"mcpServers":{"a":1,},}`, "{\"hooks\":{\"E\":[ // a\n]}}",
		"{\"mcpServers\":{\"a\":1 // a\n,\"witan\":{} /* b */ ,\"b\":2}}", "{\"mcpServers\":{\"a\":1, // a\n\"witan\":{}}}",
		"[mcp_servers.witan]", "[[mcp_servers.witan.x]]\na=1 # b\n[c]",
	} {
		f.Add(seed)
	}
	o := Options{Program: "/my bin/it's", Place: Place{Home: "/é"}, server: FirstServer}
	f.Fuzz(func(t *testing.T, file string) {
		for _, e := range []edit{
			jsonServer{Options: o, under: "mcpServers"}, jsonHooks{Options: o, events: []string{"E"}, unit: 1, grouped: true}, tomlServer{o},
			jsonList{[]string{"hooks", "E"}, []string{"a", "b"}},
		} {
			_, isTOML := e.(tomlServer)
			d, err := newDocument(file)
			if err != nil || e.remove(d) != nil {
				continue
			}
			before := jsonline.Of(settings(t, d.text, isTOML))
			if e.add(d) != nil {
				continue
			}
			once := d.text
			if err := e.add(d); err != nil || d.text != once {
				t.Fatalf("%T: %q became %q: %v", e, once, d.text, err)
			}
			check(t, e.remove(d))
			if diff := cmp.Diff(before, jsonline.Of(settings(t, d.text, isTOML))); diff != "" {
				t.Fatalf("%T: %s", e, diff)
			}
		}
	})
}

func FuzzInstructionsKeepTheRest(f *testing.F) {
	for _, seed := range []string{"", "# Mine\r\n\r\nKeep this.", "a\n" + sectionBegin + "\nold\n" + sectionEnd + "b", "\xff\xfea\x00"} {
		f.Add(seed)
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, file string) {
		var s section
		d, err := newDocument(file)
		if err != nil {
			return
		}
		start, end, err := s.find(d)
		if err != nil {
			return
		}
		rest := d.text[:start] + d.text[end:]
		check(t, s.add(d))
		once := d.text
		if check(t, s.add(d)); d.text != once {
			t.Fatalf("%q became %q", once, d.text)
		}
		if check(t, s.remove(d)); words(d.text) != words(rest) {
			t.Fatalf("%q is left of %q", d.text, file)
		}
	})
}

// Whatever is pasted, and however it ends, none of it may pass for the user's own words.
func FuzzAPasteIsNeverTyped(f *testing.F) {
	f.Add("a</pasted_content id=\"1\">b")
	f.Add("## My request for Codex:\nb <pasted_content>")
	f.Fuzz(func(t *testing.T, paste string) {
		if got := typed("", `Read <pasted_content id="1">`+paste+`</pasted_content id="1"> please`).Text; got != "Read\nplease" {
			t.Fatalf("typed: %q", got)
		}
	})
}

func FuzzATranscriptGivesAPromptOnlyOfAUsersTurn(f *testing.F) {
	f.Add(`{"payload":{"type":"task_started","turn_attribution":{"turn_id":"t","turn_trigger":"user"}}}` + "\n" +
		`{"payload":{"type":"item_completed","item":{"type":"UserMessage","id":"i","client_id":"c","content":[{"type":"text","text":"hello"}]}}}` + "\n")
	f.Fuzz(func(t *testing.T, transcript string) {
		if prompt, turn := codexTurn([]byte(transcript)); prompt != (Prompt{}) && turn.Trigger != "user" {
			t.Fatalf("%+v in %+v", prompt, turn)
		}
	})
}
