package compat

import (
	"cmp"
	"context"
	"encoding"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap/wraptest"
	"github.com/witan/witan/internal/research/studies/external"
	"github.com/witan/witan/internal/serve/cli"
	"github.com/witan/witan/sim"
)

func TestMain(m *testing.M) {
	wraptest.Main()
	m.Run()
}

// printNoJSON are the commands whose output is not theirs to choose.
var printNoJSON = []string{"mcp", "hook", "bash", "zsh", "fish", "powershell"}

// TestJSON runs every command once, to learn the type of what it prints.
func TestJSON(t *testing.T) {
	f := facts{}
	t.Run("commands", func(t *testing.T) {
		s := script{t, f, map[string]bool{}}
		s.play()
		visit(cli.Commands(), func(cmd *cobra.Command) {
			if !s.ran[cmd.CommandPath()] && !cmd.HasSubCommands() && !slices.Contains(printNoJSON, cmd.Name()) {
				t.Errorf("script.play does not run %s, so its JSON is not recorded", cmd.CommandPath())
			}
		})
	})
	f.value("reviewer's pane: ", reflect.ValueOf(gate.Pane{}), false, nil)
	f.value("attacker's view: ", reflect.ValueOf(external.Request{}), false, nil)
	f.value("attacker's move: ", reflect.ValueOf(sim.Move{}), false, nil)
	if !t.Failed() {
		f.check(t, "json.txt")
	}
}

// script runs commands in this process.
type script struct {
	t     *testing.T
	facts facts
	ran   map[string]bool
}

// run returns the fields of what a command prints, if that is an object.
func (s script) run(line string, more ...string) map[string]any {
	s.t.Helper()
	return s.runAs("", line, more...)
}

// runAs is run for a form of a command that prints something else than the usual one.
func (s script) runAs(form, line string, more ...string) (fields map[string]any) {
	s.t.Helper()
	args := append(strings.Fields(line), more...)
	if err := cli.Observe(s.t.Context(), append([]string{"--yes"}, args...), func(printed any) {
		s.record(args, form, printed)
		_ = json.Unmarshal(must(json.Marshal(printed)), &fields) // an array has none
	}); err != nil {
		s.t.Fatalf("peer %s: %v", line, err)
	}
	return fields
}

func (s script) record(args []string, form string, printed any) {
	cmd, _, _ := cli.Commands().Find(args)
	s.ran[cmd.CommandPath()] = true
	s.facts.value(strings.TrimSpace(cmd.CommandPath()+" "+form)+": ", reflect.ValueOf(printed), false, nil)
}

// up runs a peer until the test ends.
func (s script) up(home string) {
	ctx, stop := context.WithCancel(context.Background())
	args, ready, ended := []string{"up", "--home", home}, make(chan any), make(chan error)
	go func() { ended <- cli.Observe(ctx, args, func(printed any) { ready <- printed }) }()
	select {
	case printed := <-ready:
		s.record(args, "", printed)
	case err := <-ended:
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { stop(); <-ended })
}

// value adds the JSON fields of v's type. Only a map's keys and what an interface
// holds come from v itself. Above lists the enclosing types, to end a recursion.
func (f facts) value(path string, v reflect.Value, optional bool, above []reflect.Type) {
	t, kind := v.Type(), "number"
	inside := func(step string, v reflect.Value) {
		if !slices.Contains(above, t) {
			f.value(path+step, v, false, append(above, t))
		}
	}
	switch {
	case t.Kind() == reflect.Pointer:
		f.value(path, reflect.Zero(t.Elem()), true, above)
		return
	case t.Kind() == reflect.Interface && !v.IsNil():
		f.value(path, v.Elem(), optional, above)
		return
	case t.Kind() == reflect.Interface || t == reflect.TypeFor[json.RawMessage]():
		kind = "any"
	case t.Kind() == reflect.String || t == reflect.TypeFor[[]byte]() || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		kind = "string"
	case t.Kind() == reflect.Bool:
		kind = "boolean"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		if kind = "array"; v.Len() > 0 {
			inside("[]", v.Index(0))
		} else {
			inside("[]", reflect.Zero(t.Elem()))
		}
	case t.Kind() == reflect.Map:
		kind = "object"
		for key, value := range v.Seq2() {
			inside("."+key.String(), value)
		}
	case t.Kind() == reflect.Struct:
		if kind = "object"; !slices.Contains(above, t) {
			f.fields(path, v, append(above, t))
		}
	}
	f.output(strings.TrimSpace(path)+" "+kind, optional)
}

func (f facts) fields(path string, v reflect.Value, above []reflect.Type) {
	for field, value := range v.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Pointer:
			f.fields(path, reflect.Zero(field.Type.Elem()), above)
		case field.Anonymous && name == "":
			f.fields(path, value, above)
		case field.IsExported() && name != "-":
			f.value(path+"."+cmp.Or(name, field.Name), value, strings.Contains(options, "omit"), above)
		}
	}
}

func writeFile(name, text string) {
	must(0, os.WriteFile(name, []byte(text), 0o600))
}
