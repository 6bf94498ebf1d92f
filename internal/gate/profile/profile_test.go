package profile

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/gate"
)

var mail = Server{Schemas: map[string]json.RawMessage{
	"send": json.RawMessage(`{"type":"object","$defs":{"A":{"type":"object","properties":{"id":{},"next":{"$ref":"#/$defs/A"}}}},
		"properties":{"to":{},"body":{},"priority":{},"attachments":{"anyOf":[{"type":"array","items":{"$ref":"#/$defs/A"}},{"type":"null"}]}}}`),
	"inbox/read": json.RawMessage(`{"type":"object","properties":{"query":{}}}`),
}}

func TestProfileReadsBackAsItIsWritten(t *testing.T) {
	project, _ := filepath.EvalSymlinks(t.TempDir())
	entries, err := Parse(Spec{Project: project, Text: `
[tools."inbox/read"]
effect = "read"
private = true

[tools.send]
effect = "write"
content = ["body"]
safe = ["priority"]
targets.to = ["request", "list:contacts", "domain:example.com"]
targets.attachments.id = ["under:.", "max:10"]
`}, mail)
	want := map[string]Entry{
		"inbox/read": {Profile: gate.Profile{Effect: gate.Reads, Private: true}},
		"send": {Profile: gate.Profile{Effect: gate.Writes, Content: []string{"body"}, Safe: []string{"priority"}, Targets: map[string][]string{
			"to": {"request", "list:contacts", "domain:example.com"}, "attachments.id": {"under:" + project, "max:10"},
		}}},
	}
	if diff := cmp.Diff(want, entries); diff != "" || err != nil {
		t.Fatal(err, diff)
	}
	again, err := Parse(Spec{Text: Format(entries)}, mail)
	if diff := cmp.Diff(want, again); diff != "" || err != nil {
		t.Fatal(err, diff)
	}
}

func TestFaultIsRefusedByLine(t *testing.T) {
	const start = "# mail\n[tools.send]\neffect = \"write\"\n"
	for text, want := range map[string]string{
		start + "\n[tools.sned]\neffect = 'read'":             `line 5: the server has no tool "sned"`,
		start + "targets.too = ['request']":                   `line 4: send has no parameter "too"`,
		start + "targets.attachments.name = []":               `line 4: send has no parameter "attachments.name"`,
		start + "content = [\n'body',\n'bdy',\n]":             `line 6: send has no parameter "bdy"`,
		start + "targets.to = [\n'request',\n'lists:a']":      `line 6: there is no source "lists:a"`,
		start + "[tools.send.targets]\nto = ['domain:a b']":   "line 5: the source",
		start + "targets = {to = ['max:-1']}":                 "line 4: the source",
		start + "targets.to = ['under:src']":                  "line 4: \"src\" starts from the project",
		start + "targets.to = ['under:/no/such/folder']":      "line 4: there is no folder",
		start + "targets.to = 'request'":                      "line 4: to takes a list",
		start + "safe = ['to']\ntargets.to = ['request']":     `line 5: parameter "to" is named twice`,
		start + "privat = true":                               `line 4: there is no key "privat"`,
		start + "private = 'yes'":                             "line 4: private takes true or false",
		start + "safe = [":                                    "line 4: toml",
		start + "effect = 'read'":                             "line 4: toml",
		"[tools.send]\neffect = 'wrte'":                       "line 2: effect is",
		"\n[tools.send]\nprivate = true":                      "line 2: send needs an effect",
		"[tool.send]\neffect = 'write'":                       `line 1: there is no key "tool"`,
		"[[tools]]\nname = 'send'":                            "line 1: tools takes a table",
		"# nothing":                                           "names none of the tools",
		start + strings.Repeat("#", MaxText):                  "over the limit",
		start + "targets" + strings.Repeat(".a", 50) + " = 1": "line 4: a key has more",
	} {
		if _, err := Parse(Spec{Text: text}, mail); !errors.Is(err, ErrProfile) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %s", text, err, want)
		}
	}
}

func TestDraftLeavesSensitiveWhatItCannotTell(t *testing.T) {
	schema := json.RawMessage(`{"type":"object","properties":{"query":{}}}`)
	draft := Draft([]Claim{
		{Name: "send", Schema: mail.Schemas["send"]},
		{Name: "lookup", Schema: schema, ReadOnly: new(true), OpenWorld: new(false)},
		{Name: "web", Schema: schema, ReadOnly: new(true)},
		{Name: "wipe", Schema: json.RawMessage(`{"properties":{"a\n[tools.x]":{}}}`), Destructive: new(true)},
	})
	got, err := Parse(Spec{Text: draft}, Server{})
	if diff := cmp.Diff(map[string]Entry{
		"send":   {Profile: gate.Profile{Effect: gate.Writes, Content: []string{"body"}, Targets: map[string][]string{"to": {"request"}}}},
		"lookup": {Profile: gate.Profile{Effect: gate.Reads}},
		"web":    {Profile: gate.Profile{Effect: gate.Reads, Targets: map[string][]string{"query": {"request"}}}},
		"wipe":   {Profile: gate.Profile{Effect: gate.HighImpact}},
	}, got); diff != "" || err != nil {
		t.Fatal(err, diff, draft)
	}
}

func FuzzProfile(f *testing.F) {
	for _, name := range ShippedNames() {
		spec, _ := Shipped(name)
		f.Add(spec.Text)
	}
	f.Add("tools = {a = {effect = 'read', targets = {b.c = ['request']}}}")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse(Spec{Text: text, Project: "/"}, Server{})
		if err != nil {
			return
		}
		if again, err := Parse(Spec{Text: Format(entries)}, Server{}); err != nil || Format(again) != Format(entries) {
			t.Fatalf("%q does not read back: %v", Format(entries), err)
		}
	})
}
